about: GLM 4.5 and later, with a tag for each key and each value. From 4.7 on, no line breaks stand between them.
signs: [["<|assistant|>", "<tool_call>", "<arg_key>"]]
ends: ["<|observation|>", "<|user|>"]
markup: ["<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"]
calls:
  marker: "<tool_call>"
  before: "<tool_call>"
  between: "</tool_call>\n<tool_call>"
  after: "</tool_call>"
  form: "NAME\nARGUMENTS"
  pair: "<arg_key>KEY</arg_key>\n<arg_value>VALUE</arg_value>\n"
reads:
  heads: ['(?<![\w.-])NAME(?=\s*+<arg_key>)']
  bare_heads: ['(?<![\w.-])NAME(?=\s*+</tool_call>)']
  pairs: [{opens: '<arg_key>LABEL</arg_key>\s*+<arg_value>', closes: '</arg_value>'}]
  tails: ['</tool_call>']
reasoning: {opens: "<think>", closes: "</think>", switch: enable_thinking}
