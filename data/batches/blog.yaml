# The blog's own models. Notebook 01 pulls several 70B models, and needs an OpenAI key for two more.
jobs:
  - notebook: ../../notebooks/01-benchmark.ipynb
    parameters: &shared {profile: blog, output: figures/local/blog}
  - notebook: ../../notebooks/02-quantization.ipynb
    parameters: *shared
  - notebook: ../../notebooks/03-templates.ipynb
    parameters: *shared
  - notebook: ../../notebooks/04-wording.ipynb
    parameters: *shared
  - notebook: ../../notebooks/05-agent-styles.ipynb
    parameters: *shared
  - notebook: ../../notebooks/06-fix-your-own-model.ipynb
    parameters: *shared
  - notebook: ../../notebooks/07-bfcl.ipynb
    parameters: *shared
