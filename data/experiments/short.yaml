# The study's three headline effects on SmolLM3, on 72 of its 384 cases. `make experiments SIZE=short` runs it.

about: SmolLM3-3B
options: {temperature: 0.0, repeat_penalty: 1.0, num_predict: 128}

setups:
  SmolLM3:
    {model: "hf:HuggingFaceTB/SmolLM3-3B:q4_K_M", engine: llamacpp, agent: raw, template: repaired, options: {think: false}}

cases:  # three domains, with one paraphrase of each request
  - {suite: "agents:dev", offering: read_sensor, one_per_family: true}
  - {suite: "agents:dev", offering: get_order, one_per_family: true}
  - {suite: "agents:dev", offering: list_events, one_per_family: true}

changes:
  answer-or-ask: {wording: answer-or-ask}
  published: {template: published}
  q4_K_M: {level: q4_K_M}
  f16: {level: f16}

comparisons:
  - {factor: wording, arms: [answer-or-ask]}
  - {factor: template, arms: [baseline], against: published}
  - {factor: quantization, arms: [q4_K_M], against: f16}
