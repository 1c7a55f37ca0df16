about: ChatML as SmolLM2 was trained, with all of a reply's calls in one tagged list.
signs:
  - ["<|im_start|>"]
  - ["<|im_start|>", '<tool_call>{{ "[" }}']
unless: ["<|im_sep|>"]
turn: {opens: "<|im_start|>ROLE\n", closes: "<|im_end|>\n"}
stops: ["<|im_start|>", "<|im_end|>"]
ends: ["<|im_end|>", "<|endoftext|>"]
markup: ["</tool_call>", "<tool_response>", "</tool_response>"]
layouts: [chatml, hermes]
calls: {format: hermes, marker: "<tool_call>", before: "<tool_call>[", between: ", ", after: "]</tool_call>"}
pretokenizers: {smollm: [Digits, ByteLevel]}
imports:
  LlamaForCausalLM: {architecture: llama, pretokenizer: smollm, steps: [Digits, ByteLevel]}
