about: Granite 3, with a reply's calls in one JSON list after a special token.
signs:
  - ["<|start_of_role|>"]
turn: {opens: "<|start_of_role|>ROLE<|end_of_role|>", closes: "<|end_of_text|>\n"}
ends: ["<|end_of_text|>"]
calls: {format: json, marker: "<|tool_call|>", before: "<|tool_call|>[", between: ", ", after: "]"}
reasoning: {opens: "<think>", closes: "</think>", switch: thinking, reply: ["<response>", "</response>"]}
imports:
  GraniteForCausalLM:
    architecture: granite
    pretokenizer: gpt-2
    steps: [ByteLevel]
    settings:
      attention.scale: attention_multiplier
      embedding_scale: embedding_multiplier
      residual_scale: residual_multiplier
      logit_scale: logits_scaling
