about: Mistral from Small 3.2 on, with Magistral, Devstral and Ministral 3. Each call has the marker, and the name comes first.
signs: [["[INST]", "[ARGS]"]]
ends: ["</s>"]
layouts: [mistral]
calls: {format: mistral, marker: "[TOOL_CALLS]", before: "[TOOL_CALLS]", between: "[TOOL_CALLS]", form: "NAME[ARGS]ARGUMENTS"}
reads:
  heads: ['(?<![\w.-])NAME(?:\[CALL_ID\]\w*+)?\[ARGS\](?=\s*+\{)']
  bare_heads: ['(?<![\w.-])NAME(?=\{\s*+["}])']
reasoning: {opens: "[THINK]", closes: "[/THINK]"}
