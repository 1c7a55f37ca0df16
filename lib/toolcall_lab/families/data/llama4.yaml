about: Llama 4. Calls are a Python list, and the tokens around it are often left out.
signs: [["<|header_start|>"]]
ends: ["<|eot|>", "<|eom|>"]
calls: {marker: "<|python_start|>", before: "[", between: ", ", after: "]", form: "NAME(ARGUMENTS)", pair: "KEY=LITERAL, "}
reads: {tails: ['<\|python_end\|>']}
