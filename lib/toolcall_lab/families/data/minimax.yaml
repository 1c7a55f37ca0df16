about: MiniMax M2, with a tag for the function and for each argument. M1 wrote JSON inside <tool_calls>.
signs: [["]~b]", "<minimax:tool_call>"]]
ends: ["[e~["]
markup: ["</minimax:tool_call>"]
calls:
  marker: "<minimax:tool_call>"
  before: "<minimax:tool_call>\n"
  after: "</minimax:tool_call>"
  form: "<invoke name=\"NAME\">\nARGUMENTS</invoke>\n"
  pair: "<parameter name=\"KEY\">VALUE</parameter>\n"
reads:
  markers: ['<tool_calls>']
  heads: ['<invoke name=LABEL>']
  pairs: [{opens: '<parameter name=LABEL>', closes: '</parameter>'}]
  tails: ['</invoke>', '</minimax:tool_call>', '</tool_calls>']
reasoning: {opens: "<think>", closes: "</think>"}
