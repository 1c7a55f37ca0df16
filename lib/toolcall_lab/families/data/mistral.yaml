about: Mistral's instruction format, with a reply's calls in one JSON list.
signs:
  - ["[INST]"]
unless: ["<<SYS>>"]
stops: ["[INST]"]
ends: ["</s>"]
markup: ["[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CONTENT]"]
layouts: [mistral]
calls: {format: mistral, marker: "[TOOL_CALLS]", before: "[TOOL_CALLS] [", between: ", ", after: "]"}
