about: Qwen3-Coder, Qwen3.5 and Nemotron 3, with a tag for the function and for each argument.
signs: [["<|im_start|>", "<tool_call>", "<function=", "<parameter="]]
ends: ["<|im_end|>", "<|endoftext|>"]
layouts: [hermes, chatml]
calls:
  marker: "<tool_call>"
  before: "<tool_call>\n"
  between: "\n</tool_call>\n<tool_call>\n"
  after: "\n</tool_call>"
  form: "<function=NAME>\nARGUMENTS</function>"
  pair: "<parameter=KEY>\nVALUE\n</parameter>\n"
reads:
  heads: ['<function=LABEL>']
  pairs: [{opens: '<parameter=LABEL>(?:\r?\n)?', closes: '(?:\r?\n)?</parameter>'}]
  tails: ['</function>', '</tool_call>']
reasoning: {opens: "<think>", closes: "</think>", switch: enable_thinking}
