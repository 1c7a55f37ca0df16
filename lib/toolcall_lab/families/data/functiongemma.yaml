about: FunctionGemma, which calls as Gemma 4 does, in other tokens.
signs: [["<start_of_turn>", "<start_function_call>"]]
ends: ["<end_of_turn>", "<start_function_response>"]
markup: ["<end_function_call>", "<end_function_response>"]
calls:
  marker: "<start_function_call>"
  before: "<start_function_call>"
  between: "<end_function_call><start_function_call>"
  after: "<end_function_call>"
  form: "call:NAMEARGUMENTS"
  quote: "<escape>"
reads:
  heads: ['(?<!\w)call:NAME(?=\{)']
  tails: ['<end_function_call>']
