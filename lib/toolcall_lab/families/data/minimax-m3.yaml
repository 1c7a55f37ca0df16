about: MiniMax M3. Each argument is a tag of its own name, which may hold others, and a special token leads every tag.
signs: [["]~b]", "]<]minimax[>["]]
ends: ["[e~["]
markup: ["]<]minimax[>["]
calls:
  marker: "]<]minimax[>[<tool_call>"
  before: "]<]minimax[>[<tool_call>\n"
  after: "]<]minimax[>[</tool_call>"
  form: "]<]minimax[>[<invoke name=\"NAME\">ARGUMENTS]<]minimax[>[</invoke>\n"
  pair: "]<]minimax[>[<KEY>VALUE]<]minimax[>[</KEY>"
reads:
  heads: ['\]<\]minimax\[>\[<invoke name=LABEL>']
  pairs: [{opens: '\]<\]minimax\[>\[<NAME>', closes: '\]<\]minimax\[>\[</[\w.-]++>', nests: true}]
  tails: ['\]<\]minimax\[>\[</(?:invoke|tool_call)>']
reasoning: {opens: "<mm:think>", closes: "</mm:think>"}
