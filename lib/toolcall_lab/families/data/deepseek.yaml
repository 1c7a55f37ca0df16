about: DeepSeek V3.1, and V3 and R1, which put the word "function" first and the JSON in a fence.
signs: [["<｜Assistant｜>"]]
ends: ["<｜end▁of▁sentence｜>"]
calls:
  marker: "<｜tool▁calls▁begin｜>"
  before: "<｜tool▁calls▁begin｜>"
  after: "<｜tool▁calls▁end｜>"
  form: "<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>ARGUMENTS<｜tool▁call▁end｜>"
reads:
  markers: ['<｜tool[▁_ ]calls?[▁_ ]begin｜>']
  heads: ['function<｜tool▁sep｜>NAME', '(?<![\w.-])NAME\s*+<｜tool▁sep｜>']
  bare_heads: ['functionNAME(?=\s*+```json)']
  tails: ['<｜tool[▁_ ]calls?[▁_ ]end｜>']
reasoning: {opens: "<think>", closes: "</think>", switch: thinking}
