about: SmolLM3, which calls in the Hermes convention and reasons unless it is told not to.
signs:
  - ["<|im_start|>", "<tool_call>", "Reasoning Mode:"]
turn: {opens: "<|im_start|>ROLE\n", closes: "<|im_end|>\n"}
ends: ["<|im_end|>"]
layouts: [hermes, chatml]
calls:
  format: hermes
  marker: "<tool_call>"
  before: "<tool_call>\n"
  between: "\n</tool_call>\n<tool_call>\n"
  after: "\n</tool_call>"
reasoning: {opens: "<think>", closes: "</think>", switch: enable_thinking}
imports:
  SmolLM3ForCausalLM: {architecture: smollm3, pretokenizer: llama-bpe, steps: [Split, ByteLevel]}
