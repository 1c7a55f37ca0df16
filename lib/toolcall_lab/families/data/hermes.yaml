about: ChatML in the Hermes convention, which Qwen follows, with one tag for each call.
signs:
  - ["<|im_start|>", "<tool_call>"]
unless: ["<|im_sep|>"]
turn: {opens: "<|im_start|>ROLE\n", closes: "<|im_end|>\n"}
stops: ["<|im_start|>", "<|im_end|>"]
ends: ["<|im_end|>", "<|endoftext|>"]
markup: ["</tool_call>", "<tool_response>", "</tool_response>"]
layouts: [hermes, chatml]
calls:
  format: hermes
  marker: "<tool_call>"
  before: "<tool_call>\n"
  between: "\n</tool_call>\n<tool_call>\n"
  after: "\n</tool_call>"
reasoning: {opens: "<think>", closes: "</think>", switch: enable_thinking}
