# The guard's measurements. docs/plan.md explains the fields.
# The published trials are of a guard with four more rules: see docs/guard.md#the-published-figures.

options: {temperature: 0.0, repeat_penalty: 1.0, num_predict: 128}

models:
  SmolLM3:
    name: SmolLM3-3B
    weights: "hf:HuggingFaceTB/SmolLM3-3B:"
    baseline: {level: q4_K_M, template: repaired, options: {think: false}}
  Granite:
    name: Granite 3.3 2B
    weights: "hf:ibm-granite/granite-3.3-2b-instruct:"
    baseline: {level: q4_K_M, template: repaired}
  SmolLM2:
    name: SmolLM2-1.7B
    weights: "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:gguf-"
    baseline: {level: q4_K_M, template: chatml, wording: relevant-only}

cases:
  choosing: {tool_sets: [read_sensor, get_order]}
  dev: {tool_sets: [read_sensor, get_order, list_events, get_ticket], one_per_family: true}
  timed: {tool_sets: [get_order], one_per_family: true}
  sealed: {sealed: true}
  bfcl: {bfcl: {irrelevance: 50, simple_python: 26, multiple: 12, parallel: 12}}

changes:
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
  # Which unguarded setup the guard must beat.
  - {factor: rival, models: [SmolLM3, Granite], arms: [relevant-only], evidence: conversation, measure: score,
     cases: choosing}
  - {factor: rival, models: [SmolLM2], arms: [smollm2-tuned], evidence: conversation, measure: score, cases: choosing}

  # Run once. Each model's rival is the setup that scored highest above.
  - &smollm2 {factor: sealed, cases: sealed, models: [SmolLM2], against: smollm2-tuned, arms: [guard],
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

four_questions:
  arms: {SmolLM3: [guard]}
  options: {temperature: 0.8}
  repeats: 10
