# What moves tool calling in three models. Every size was fixed before the first trial, and each result is read once.
#
# Sizes: in earlier trials, the difference between two arms varied by 0.30 to 0.39 from one family of paraphrases to the
# next. With 192 families of two, a 95% interval is then about ±0.05, so that it either excludes 0 or lies within ±0.1.

about: SmolLM3-3B, Granite 3.3 2B, SmolLM2-1.7B
options: {temperature: 0.0, repeat_penalty: 1.0, num_predict: 128}

# Each model's baseline has four bits, a template with no known handicap, and no wording.
# SmolLM2's was chosen from six ways to show a result, on 15 dev conversations. The guard is fitted on the answer-or-ask arm.
# In the raw style the kit reads the calls, so no server's parser favours one template.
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
  all: agents
  one per family: {suite: agents, one_per_family: true}
  needing calls: {suite: agents, needs_call: true, one_per_family: true}
  dev: agents:dev
  dev needing calls: {suite: "agents:dev", needs_call: true, one_per_family: true}
  live:
    - {suite: "bfcl:live:dev", needs_call: true, sample: 75, per_tool_set: 5}
    - {suite: "bfcl:live:dev", needs_call: false, sample: 75, per_tool_set: 5}
  languages: languages
  english: {suite: languages, where: {tag_language: en}}
  classic: classic

changes:
  f16: {level: f16}
  q8_0: {level: q8_0}
  q4_K_M: {level: q4_K_M}
  q3_K_M: {level: q3_K_M}
  q2_K: {level: q2_K}

  published: {template: published}
  repaired: {template: repaired}
  hermes:  # with the baseline's sentence, so that only the layout differs
    template: hermes.jinja
    edit:
      SmolLM2:
        - '</tool_response><|im_end|>'
        - '</tool_response>\nNow answer me in plain words, unless a step is left to do.<|im_end|>'

  always-call: {wording: always-call}
  call-or-refuse: {wording: call-or-refuse}
  relevant-only: {wording: relevant-only}
  answer-or-ask: {wording: answer-or-ask}

  3 tools: {tools: 3}
  10 tools: {tools: 10}
  30 tools: {tools: 30}

  extra newline:
    edit:
      SmolLM3: ['</think>\n"  }}', '</think>\n\n"  }}']
      Granite: ["{{- '<|end_of_role|>' }}", "{{- '<|end_of_role|>\\n' }}"]
      SmolLM2: ['"<|im_start|>assistant\n" -}}', '"<|im_start|>assistant\n\n" -}}']
  "Environment: ipython":
    edit:
      SmolLM3: ['"## Metadata', '"Environment: ipython\n\n## Metadata']
      Granite: ["system<|end_of_role|>' +", "system<|end_of_role|>Environment: ipython\\n\\n' +"]
      SmolLM2: ['{%- if messages[0].role', '{{- "Environment: ipython\n\n" -}}{%- if messages[0].role']
  wrong end token:  # after a replayed call
    edit:
      SmolLM3:
        - 'content.lstrip("\n") + "<|im_end|>\n"'
        - 'content.lstrip("\n") + ("<|end_of_text|>\n" if "<tool_call>" in content else "<|im_end|>\n")'
      Granite:
        - "message['content'] + '<|end_of_text|>\n'"
        - "message['content'] + ('<|end_of_role|>\n' if '<|tool_call|>' in message['content'] else '<|end_of_text|>\n')"
      SmolLM2: [']</tool_call><|im_end|>', ']</tool_call><|endoftext|>']
  no call marker:  # before a replayed call
    edit:
      SmolLM3: ['"before": "<tool_call>\n', '"before": "']
      Granite: ['"before": "<|tool_call|>', '"before": "']
      SmolLM2: ['assistant\n<tool_call>[', 'assistant\n[']

  Ollama:  # The Go form of SmolLM2's template, from which Ollama also learns how to read a call. It holds relevant-only.
    {engine: ollama, agent: chat, template: chatml-steps}
  no Go call marker:
    edit: {SmolLM2: ['<tool_call>{{ "[" }}', '{{ "[" }}']}

  penalty 1.1: {options: {repeat_penalty: 1.1}}
  example far back:  # before the tools, and so outside the penalty's window of 64 tokens
    edit:
      SmolLM2:
        - |-
          {{- "\n\nYou have access to the following tools:\n<tools>" + tools | tojson(separators=(",", ":")) + "</tools>\n\n" -}}
              {{- "A function call has this form:\n" -}}
              {{- '<tool_call>[{"name": "function_name", "arguments": {"argument": "value"}}]</tool_call>' -}}
        - |-
          {{- "\n\nA function call has this form:\n" -}}
              {{- '<tool_call>[{"name": "function_name", "arguments": {"argument": "value"}}]</tool_call>' -}}
              {{- "\n\nYou have access to the following tools:\n<tools>" + tools | tojson(separators=(",", ":")) + "</tools>" -}}

# `models` is all three unless it is given, `against` is the baseline, and `evidence` is whole conversations.
comparisons:
  # The nine primary comparisons: three factors on three models. They run first.
  - &wording {primary: true, factor: wording, arms: [answer-or-ask], cases: all}
  - &repair {primary: true, factor: template, models: [SmolLM3], arms: [baseline], against: published,
             cases: one per family}  # enough for the gain of 0.16 that earlier trials showed
  - &granite-repair {<<: *repair, models: [Granite], cases: all}
  - &layout {primary: true, factor: template, models: [SmolLM2], arms: [baseline], against: hermes, cases: all}
  - &four-bits {primary: true, factor: quantization, arms: [q4_K_M], against: f16, cases: all}

  # The first decisions of the same conversations, and of cases that BFCL's users wrote.
  - {<<: *wording, primary: false, measure: decisions}
  - {<<: *repair, primary: false, measure: decisions}
  - {<<: *granite-repair, primary: false, measure: decisions}
  - {<<: *layout, primary: false, measure: decisions}
  - {<<: *four-bits, primary: false, measure: decisions}
  - {<<: *wording, primary: false, evidence: opening, cases: live}
  - {<<: *repair, primary: false, evidence: opening, cases: live, models: [SmolLM3, Granite]}
  - {<<: *layout, primary: false, evidence: opening, cases: live}
  - {<<: *four-bits, primary: false, evidence: opening, cases: live}

  # The blog's fix against the stance that it replaced, and each wording against the model as it is published.
  - {factor: wording, arms: [relevant-only], against: always-call, cases: one per family}
  - &as-published {factor: wording, models: [SmolLM3, Granite], against: published, cases: one per family,
                   arms: [always-call, relevant-only, answer-or-ask]}
  - {<<: *as-published, models: [SmolLM2], against: baseline, arms: [always-call, relevant-only]}
  - &probes {factor: wording, models: [SmolLM3, Granite], against: published, evidence: probe, cases: dev,
             arms: [always-call, call-or-refuse, relevant-only, answer-or-ask]}
  - {<<: *probes, models: [SmolLM2], against: baseline}

  # What Granite loses when a system message replaces its instruction on calls.
  - {factor: template, models: [Granite], arms: [repaired], cases: one per family}

  # The blog's small edits. The probe declines a reply that opens with white space.
  - {factor: small edit, arms: ["Environment: ipython"], evidence: probe, cases: dev}
  - {factor: small edit, arms: [extra newline], evidence: opening, cases: dev}
  - {factor: small edit, arms: [wrong end token], cases: needing calls}
  - {factor: small edit, arms: [no call marker], cases: needing calls}
  - {factor: parser, models: [SmolLM2], under: Ollama, arms: [no Go call marker], cases: dev needing calls}

  - {factor: quantization, arms: [q8_0, q4_K_M, q3_K_M, q2_K], against: f16, evidence: probe, cases: dev}

  # The probe cannot see a penalty.
  - &penalty {factor: sampler, models: [SmolLM2], arms: [penalty 1.1], evidence: opening, cases: dev}
  - {<<: *penalty, arms: [example far back + penalty 1.1], against: example far back}

  # The blog's open questions. These two suites' cases are judged on the calls of the first reply.
  - &tools {factor: number of tools, under: answer-or-ask, arms: [10 tools, 30 tools], against: 3 tools,
            cases: english, options: {num_ctx: 8192}}
  - {<<: *tools, evidence: probe, cases: dev}
  - &language {factor: language, under: answer-or-ask, tag: language, arms: [es, de, zh], against: en, cases: languages}
  - {<<: *language, evidence: probe}

  # The blog's own benchmark is about sampling, so it runs at Ollama's temperature.
  - &questions {factor: four questions, models: [SmolLM3, Granite], against: null,
                arms: [published, always-call, call-or-refuse, relevant-only, answer-or-ask],
                cases: classic, options: {temperature: 0.8}, repeats: 10}
  - {<<: *questions, models: [SmolLM2], arms: [baseline, always-call, call-or-refuse, relevant-only, answer-or-ask]}
  # Some of the same trials: each model as a user would first meet it.
  - {<<: *questions, factor: benchmark, arms: [published]}
  - {<<: *questions, factor: benchmark, models: [SmolLM2], arms: [baseline]}
