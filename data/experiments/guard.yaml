# The drafts that the guard's check is fitted on, and whole conversations with the guard.
# Only the comparisons of the factor `held-out` meet held-out cases. Do not run them while you tune the guard.

about: SmolLM3-3B, Granite 3.3 2B, SmolLM2-1.7B
options: {temperature: 0.0, repeat_penalty: 1.0, num_predict: 128}

# These are the baselines of study.yaml, so the two share their trials.
setups:
  SmolLM3:
    {model: "hf:HuggingFaceTB/SmolLM3-3B:q4_K_M", engine: llamacpp, agent: raw, template: repaired, options: {think: false}}
  Granite:
    model: hf:ibm-granite/granite-3.3-2b-instruct:q4_K_M
    engine: llamacpp
    agent: raw
    template: repaired
    edit:  # A system message would otherwise replace the template's instruction on how to write a call.
      - |-
        {%- if messages[0]['role'] == 'system' %}
             {%- set system_message = messages[0]['content'] %}
             {%- set loop_messages = messages[1:] %}
         {%- else %}
             {%- set system_message =
      - |-
        {%- set own = messages[0].content if messages[0].role == "system" %}
        {%- set messages = messages[1:] if own else messages %}
        {%- if true %}
             {%- set system_message = own or
  SmolLM2:
    model: hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:q4_K_M
    engine: llamacpp
    agent: raw
    template: chatml-steps.jinja  # Its published template has no place for tools.

cases:
  agents: agents
  live:
    - {suite: "bfcl:live:dev", needs_call: true, sample: 75, per_tool_set: 5}
    - {suite: "bfcl:live:dev", needs_call: false, sample: 75, per_tool_set: 5}
  languages: languages
  dev: {suite: "agents:dev", one_per_family: true}
  live test:
    - {suite: "bfcl:live:test", needs_call: true, sample: 100}
    - {suite: "bfcl:live:test", needs_call: false, sample: 100}
  unseen: unseen

changes:
  answer-or-ask: {wording: answer-or-ask}
  relevant-only: {wording: relevant-only}  # Each model's best fair setup in study.yaml, and so the guard's rival.
  guard: {guard: default}
  plain guard: {guard: {sorting: false}}
  guard with sorting: {guard: {sorting: true}}  # This is each of the three families' default.
  guard with examples: {guard: guard-examples.yaml}
  guard with task first: {guard: {task_first: true}}
  guard with nulls: {guard: {nulls: true}}

comparisons:
  - {factor: drafts, arms: [answer-or-ask], against: null, cases: agents}
  - {factor: drafts, arms: [relevant-only], against: null, cases: live}
  - {factor: drafts, arms: [answer-or-ask], against: null, cases: languages}

  - {factor: gain, under: relevant-only, arms: [guard], measure: score, cases: dev}
  - {factor: gain, under: relevant-only, arms: [guard], measure: score, cases: live}

  # A setting becomes a family's default only if it wins here with no more unwanted calls, and then loses nothing on `live`.
  - &setting {factor: sorting, under: relevant-only, against: plain guard, measure: score, cases: dev,
              arms: [guard with sorting]}
  - {<<: *setting, factor: drafting, against: guard, arms: [guard with examples, guard with task first, guard with nulls]}

  - {factor: held-out, under: relevant-only, arms: [guard], measure: score, cases: live test}
  - {factor: held-out, under: relevant-only, arms: [guard], measure: score, cases: unseen}
