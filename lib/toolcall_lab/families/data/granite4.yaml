about: Granite 4, which keeps Granite's turns and calls in the Hermes convention.
signs: [["<|start_of_role|>", "<tool_call>"]]
turn: {opens: "<|start_of_role|>ROLE<|end_of_role|>", closes: "<|end_of_text|>\n"}
ends: ["<|end_of_text|>"]
calls:
  format: hermes
  marker: "<tool_call>"
  before: "<tool_call>\n"
  between: "\n</tool_call>\n<tool_call>\n"
  after: "\n</tool_call>"
