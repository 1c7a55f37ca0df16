about: Llama 3.1 to 3.3. A call is JSON, and the tag before it is often left out.
signs:
  - ["<|start_header_id|>"]
turn: {opens: "<|start_header_id|>ROLE<|end_header_id|>\n\n", closes: "<|eot_id|>"}
stops: ["<|start_header_id|>", "<|eot_id|>", "<|eom_id|>"]
ends: ["<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"]
layouts: [llama3-bare, llama3.1]
calls: {format: json, marker: "<|python_tag|>", arguments: parameters}
reads: {heads: ['<function=NAME>(?=\s*+\{)'], tails: ['</function>']}
