# What the guard gains on three models, and which of its parts do the work.
# The published trials are of a guard with four more rules: see docs/guard.md#the-published-figures.

about: SmolLM3-3B, Granite 3.3 2B, SmolLM2-1.7B
options: {temperature: 0.0, repeat_penalty: 1.0, num_predict: 128}

setups:  # each model's baseline
  SmolLM3: {model: "hf:HuggingFaceTB/SmolLM3-3B:q4_K_M", template: repaired, options: {think: false}}
  Granite: {model: "hf:ibm-granite/granite-3.3-2b-instruct:q4_K_M", template: repaired}
  # Its published template has no place for tools.
  SmolLM2: {model: "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:gguf-q4_K_M", template: chatml, wording: relevant-only}

cases:
  choosing:
    - &sensors {suite: "agents:dev", offering: read_sensor}
    - &orders {suite: "agents:dev", offering: get_order}
  dev:
    - {<<: *sensors, one_per_family: true}
    - &timed {<<: *orders, one_per_family: true}
    - {suite: "agents:dev", offering: list_events, one_per_family: true}
    - {suite: "agents:dev", offering: get_ticket, one_per_family: true}
  timed: *timed
  all: ["agents:dev", "everyday:dev"]
  sealed: "agents:test"
  bfcl:
    - {suite: "bfcl:irrelevance", sample: 50}
    - {suite: "bfcl:simple_python", sample: 26}
    - {suite: "bfcl:multiple", sample: 12}
    - {suite: "bfcl:parallel", sample: 12}
  classic: classic

changes:
  always-call: {wording: always-call}
  call-or-refuse: {wording: call-or-refuse}
  relevant-only: {wording: relevant-only}
  smollm2-tuned: {template: null, wording: smollm2-tuned}
  guard: {template: null, wording: null, guard: default}
  threshold 0: {guard: {threshold: 0}}
  threshold 1: {guard: {threshold: 1}}
  no decide: {guard: {decide: false}}
  no constrain: {guard: {constrain: false}}
  no check: {guard: {check: false}}
  no reply: {guard: {reply: false}}
  no again: {guard: {again: false}}
  no report: {guard: {report: false}}  # only the guard of the published trials has this setting

comparisons:
  # How far a wording alone can go. These are the probes of study.yaml.
  - {factor: wording, arms: [always-call, call-or-refuse, relevant-only], against: null, evidence: probe, cases: all}

  # Which unguarded setup the guard must beat.
  - {factor: rival, models: [SmolLM3, Granite], arms: [relevant-only], evidence: conversation, measure: score,
     cases: choosing}
  - {factor: rival, models: [SmolLM2], arms: [smollm2-tuned], evidence: conversation, measure: score, cases: choosing}

  # Run once. Each model's rival is the setup that scored highest above.
  - &smollm2 {factor: gain, cases: sealed, models: [SmolLM2], against: smollm2-tuned, arms: [guard],
              evidence: conversation, measure: score}
  - &others {<<: *smollm2, models: [SmolLM3, Granite], against: relevant-only}

  # On cases that the guard was tuned on.
  - {<<: *smollm2, factor: tuning, cases: choosing}
  - {<<: *others, factor: tuning, cases: choosing}
  - {<<: *smollm2, factor: part, cases: dev, against: guard,
     arms: [guard + no decide, guard + no constrain, guard + no check, guard + no reply, guard + no again, guard + no report],
     retired: [guard + no report]}
  # At any threshold, a case goes as it does at 0 or as it does at 1.
  - {<<: *smollm2, factor: threshold, cases: dev, against: guard, arms: [guard + threshold 0, guard + threshold 1]}

  - {<<: *smollm2, factor: bfcl, cases: bfcl}
  - {<<: *others, factor: bfcl, cases: bfcl}

  - {factor: four questions, models: [SmolLM3], arms: [guard], against: null,
     cases: classic, options: {temperature: 0.8}, repeats: 10}
