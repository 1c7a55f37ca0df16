about: Gemma 4. Arguments are like JSON, with bare keys and a special token for the quotation mark.
signs: [["<|turn>"]]
ends: ["<turn|>", "<|tool_response>"]
markup: ["<tool_call|>", "<tool_response|>", '<|"|>', "<|turn>"]
calls:
  marker: "<|tool_call>"
  before: "<|tool_call>"
  between: "<tool_call|><|tool_call>"
  after: "<tool_call|>"
  form: "call:NAMEARGUMENTS"
  quote: '<|"|>'
reads:
  heads: ['(?:(?<!\w)call|(?<=<\|tool_call>)):NAME(?=\{)']
  bare_heads: ['call:NAME(?= ?\{)']
  tails: ['<tool_call\|>']
reasoning: {opens: "<|channel>thought", closes: "<channel|>", switch: enable_thinking}
