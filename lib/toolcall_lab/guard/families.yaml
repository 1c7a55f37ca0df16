# What a family of models has in place of settings.yaml. A model belongs to one if its name holds one of the `names`.
# docs/guard.md says how these were chosen.

SmolLM3:
  names: [smollm3]
  settings: {sorting: true, guess_may_read: true}

SmolLM2:
  names: [smollm2]
  settings: {threshold: 0.45, sorting: true, doubt_for_talk: 7, look_up: false}

Granite 3.3:
  names: [granite3.3, granite-3.3]
  settings: {threshold: 0.6, sorting: true}
