# A smaller plan than study.yaml, on Ollama. Notebooks 03 and 04 read it for the comparisons that the study still lacks.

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
  all-calls:
    - {suite: "agents:dev", needs_call: true}
    - {suite: "everyday:dev", needs_call: true}
  small-calls:
    - {<<: *sensors, needs_call: true}
    - {<<: *travel, needs_call: true}

changes:
  published: {template: published}
  repaired: {template: repaired}
  chatml-wordless: {template: chatml-wordless}
  hermes-wordless: {template: hermes-wordless}
  raw: {agent: raw}
  always-call: {wording: always-call}
  call-or-refuse: {wording: call-or-refuse}
  relevant-only: {wording: relevant-only}
  penalty 1.1: {options: {repeat_penalty: 1.1}}
  thinking: {options: {think: true, num_predict: 1024}}
  extra newline:
    edit:
      SmolLM3: ['</think>\n"  }}', '</think>\n\n"  }}']
      Granite: ["{{- '<|end_of_role|>' }}", "{{- '<|end_of_role|>\\n' }}"]
      SmolLM2: ["{{ end }}<|im_start|>assistant\n", "{{ end }}<|im_start|>assistant\n\n"]
  "Environment: ipython":
    edit:
      SmolLM3: ['"## Metadata', '"Environment: ipython\n\n## Metadata']
      Granite: ["system<|end_of_role|>' +", "system<|end_of_role|>Environment: ipython\\n\\n' +"]
      SmolLM2: ["{{ if .System }}", "Environment: ipython\n\n{{ if .System }}"]
  wrong end token:  # after a replayed call
    edit:
      SmolLM3:
        - 'content.lstrip("\n") + "<|im_end|>\n"'
        - 'content.lstrip("\n") + ("<|end_of_text|>\n" if "<tool_call>" in content else "<|im_end|>\n")'
      Granite:
        - "message['content'] + '<|end_of_text|>\n'"
        - "message['content'] + ('<|end_of_role|>\n' if '<|tool_call|>' in message['content'] else '<|end_of_text|>\n')"
      SmolLM2:
        - "{{ .Content }}{{ end }}<|im_end|>"
        - "{{ .Content }}{{ end }}{{ if .ToolCalls }}<|endoftext|>{{ else }}<|im_end|>{{ end }}"
  no call marker:  # before a replayed call
    edit:
      SmolLM3: ['"before": "<tool_call>\n', '"before": "']
      Granite: ['"before": "<|tool_call|>', '"before": "']
      SmolLM2: ['<tool_call>{{ "[" }}', '{{ "[" }}']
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
  - {primary: true, factor: template, models: [SmolLM3], arms: [repaired], against: published,
     evidence: conversation, cases: medium}
  - {primary: true, factor: template, models: [Granite], arms: [repaired], against: published,
     evidence: conversation, cases: all, first: large}
  - {primary: true, factor: template, models: [SmolLM2], arms: [hermes-wordless], against: chatml-wordless,
     evidence: conversation, cases: large}
  - {primary: true, factor: wording, models: [SmolLM3], arms: [relevant-only], against: always-call,
     evidence: conversation, cases: large}

  - {factor: wording, arms: [call-or-refuse, relevant-only], against: always-call,
     evidence: probe, cases: all, first: medium}

  # What the sentences of chatml add to its layout.
  - {factor: wording, models: [SmolLM2], arms: [chatml-wordless],
     evidence: conversation, cases: large, first: small}

  - {factor: template, models: [SmolLM3, Granite], arms: [repaired], against: published, evidence: probe, cases: small}
  - {factor: template, models: [SmolLM2], arms: [hermes-wordless], against: chatml-wordless,
     evidence: probe, cases: large, first: small}
  - {factor: template, arms: ["Environment: ipython"], evidence: probe, cases: small}
  # The probe declines a reply that opens with white space.
  - {factor: template, arms: [extra newline], evidence: opening, cases: all, first: small}
  - {factor: template, arms: [wrong end token, no call marker],
     evidence: conversation, cases: all-calls, first: small-calls}
  # In a Go template the marker also chooses Ollama's parser. The raw style leaves only the prompt's part.
  - {factor: template, models: [SmolLM2], arms: [raw + no call marker], against: raw,
     evidence: conversation, cases: all-calls, first: small-calls}

  # The probe cannot see a penalty.
  - {factor: sampler, models: [SmolLM2], arms: [penalty 1.1], evidence: opening, cases: large}
  - {factor: sampler, models: [SmolLM2], arms: [example far back + penalty 1.1], against: example far back,
     evidence: opening, cases: large}
  - {factor: thinking, models: [SmolLM3], arms: [thinking], evidence: conversation, cases: pilot}
