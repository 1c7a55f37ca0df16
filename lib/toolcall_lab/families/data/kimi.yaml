about: Kimi K2. A call's header is its id, which holds the name and a count.
signs: [["<|im_assistant|>", "<|im_middle|>"]]
ends: ["<|im_end|>"]
calls:
  marker: "<|tool_calls_section_begin|>"
  before: "<|tool_calls_section_begin|>"
  after: "<|tool_calls_section_end|>"
  form: "<|tool_call_begin|>functions.NAME:0<|tool_call_argument_begin|>ARGUMENTS<|tool_call_end|>"
reads:
  markers: ['<\|tool_calls?_section_begin\|>', '<\|tool_call_begin\|>']
  heads:
    - '(?<![\w.-])(?:functions\.)?+NAME(?::\d++)?\s*+<\|tool_call_argument_begin\|>'
    - 'functions\.NAME:\d++(?=\s*+\{)'
  tails: ['<\|tool_calls?(?:_section)?_end\|>']
reasoning: {opens: "<think>", closes: "</think>"}
