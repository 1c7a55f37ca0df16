about: Harmony, of gpt-oss. A call is a message to a function, and opens as any other message does, so it has no marker.
signs: [["<|start|>", "<|channel|>", "<|message|>"]]
ends: ["<|return|>", "<|call|>"]
calls:
  between: "<|end|><|start|>assistant"
  after: "<|call|>"
  form: "<|channel|>commentary to=functions.NAME <|constrain|>json<|message|>ARGUMENTS"
reads:
  heads:
    # The recipient stands before or after the channel.
    - '(?:<\|channel\|>\w++ *+(?:<\|constrain\|> ?\w++ *+)?|(?<!\w))to=(?!(?:assistant|self|user)\b)(?:functions\.)?+NAME(?:<\|channel\|>|<\|constrain\|>|[\w ]){0,60}+<\|message\|>'
    # The same with its special tokens stripped, and cut off.
    - '(?:(?:assistant)?(?:commentary|analysis) )?to=functions\.([\w.-]{1,128}?)(?:commentary|analysis)?(?: ++\w++){0,2} *+(?=\{)'
    - '(?:<\|channel\|>\w++ ++|\A|(?<=\A )|(?<=assistant ))to=functions\.NAME'
  tails: ['<\|end\|>']
  frames:
    - '(?:<\|end\|>)?<\|start\|>assistant'
    - '<\|channel\|>(?:final|commentary)(?:<\|constrain\|>|[\w =]){0,40}+(?:<\|message\|>|(?=<\|channel\|>))'
    - '<\|return\|>|<\|end\|>\Z'
reasoning:
  opens: "<|channel|>analysis<|message|>"
  closes: "<|end|>"
  stripped: ['\Aanalysis(?=[A-Z])', 'assistantfinal|assistant(?=commentary|analysis| to=)']
