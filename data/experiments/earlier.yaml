# A smaller plan than study.yaml, on Ollama. Notebook 04 reads it for the comparisons that the study still lacks.

about: SmolLM3-3B, Granite 3.3 2B, SmolLM2-1.7B
options: {temperature: 0.0, repeat_penalty: 1.0, num_predict: 128}

setups:  # each model's baseline
  SmolLM3: {model: "hf:HuggingFaceTB/SmolLM3-3B:q4_K_M", template: repaired, options: {think: false}}
  Granite: {model: "hf:ibm-granite/granite-3.3-2b-instruct:q4_K_M", template: repaired}
  # Its published template has no place for tools.
  SmolLM2: {model: "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:gguf-q4_K_M", template: chatml, wording: relevant-only}

# Each entry is the cases of one set of tools. A set has every kind of case, so whole ones are a stratified sample.
cases:
  all:
    - &sensors {suite: "agents:dev", offering: read_sensor}
    - &travel {suite: "everyday:dev", offering: current_weather}
    - &orders {suite: "agents:dev", offering: get_order}
    - &calendar {suite: "agents:dev", offering: list_events}
    - &tickets {suite: "agents:dev", offering: get_ticket}
    - &stock {suite: "everyday:dev", offering: check_stock}
    - &office {suite: "everyday:dev", offering: team_info}
  large: [*sensors, *travel, *orders, *calendar]
  medium: [*sensors, *travel, *orders]
  small: [*sensors, *travel]
  pilot: {<<: *sensors, one_per_family: true}

changes:
  repaired: {template: repaired}
  chatml-wordless: {template: chatml-wordless}
  always-call: {wording: always-call}
  call-or-refuse: {wording: call-or-refuse}
  relevant-only: {wording: relevant-only}
  penalty 1.1: {options: {repeat_penalty: 1.1}}
  thinking: {options: {think: true, num_predict: 1024}}
  example far back:  # before the tools, and so outside the penalty's window of 64 tokens
    edit:
      SmolLM2:
        - |-
          You have access to the following tools:
          <tools>{{ json .Tools }}</tools>

          A function call has this form:
          <tool_call>[{"name": "function_name", "arguments": {"argument": "value"}}]</tool_call>
        - |-
          A function call has this form:
          <tool_call>[{"name": "function_name", "arguments": {"argument": "value"}}]</tool_call>

          You have access to the following tools:
          <tools>{{ json .Tools }}</tools>

comparisons:  # the primary ones run first; `models` is all three unless it is given
  - {primary: true, factor: wording, models: [SmolLM3], arms: [relevant-only], against: always-call,
     evidence: conversation, cases: large}

  - {factor: wording, arms: [call-or-refuse, relevant-only], against: always-call,
     evidence: probe, cases: all, first: medium}

  # What the sentences of chatml add to its layout.
  - {factor: wording, models: [SmolLM2], arms: [chatml-wordless],
     evidence: conversation, cases: large, first: small}

  # The probe cannot see a penalty.
  - {factor: sampler, models: [SmolLM2], arms: [penalty 1.1], evidence: opening, cases: large}
  - {factor: sampler, models: [SmolLM2], arms: [example far back + penalty 1.1], against: example far back,
     evidence: opening, cases: large}
  - {factor: thinking, models: [SmolLM3], arms: [thinking], evidence: conversation, cases: pilot}
