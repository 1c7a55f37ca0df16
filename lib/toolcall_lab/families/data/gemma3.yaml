about: Gemma 2 and 3, whose template has no tools. Told of some, they write Python in a tool_code fence.
signs: [["<start_of_turn>"]]
ends: ["<end_of_turn>"]
markup: ["<start_of_turn>"]
calls: {before: "```tool_code\n", between: "\n", after: "\n```", form: "NAME(ARGUMENTS)", pair: "KEY=LITERAL, "}
reads: {markers: ['```tool_(?:code|call)\b']}
