# What to do about each kind of fault, by the `software` of the back end. `other` serves any server that is not listed.
lost-call:  # the model wrote a call in JSON, and the server's parser did not deliver it
  ollama: Make the template replay calls in the form that the model writes, since that sets Ollama's parser.
  llama-server: >-
    Start llama-server with --jinja and a template that replays calls in the form that the model writes,
    since it builds its parser from that.
  other: &choose-a-parser >-
    Set the server's tool-call parser to the one for this model's syntax
    (in vLLM, --enable-auto-tool-choice with --tool-call-parser), or upgrade the server.
lost-call-in-other-syntax:
  ollama: This syntax needs a parser built for it, and no template can set one. In Ollama it is the Modelfile's PARSER.
  llama-server: This syntax needs a parser built for it. Start llama-server with --jinja and the model's own template.
  other: *choose-a-parser
spoilt-call:
  other: The server's tool-call parser does that. Upgrade the server, or choose the parser for this model's syntax.
lost-in-reasoning:
  ollama: Turn thinking off for this agent (think=false), or ask again when a reply holds only reasoning.
  llama-server: Turn thinking off for this agent (think=false), or ask again when a reply holds only reasoning.
  other: >-
    Check that the server's reasoning parser is the one for this model, turn thinking off,
    or ask again when a reply holds only reasoning.
tools-missing:
  ollama: >-
    Give the model a template that prints .Tools: try a built-in one with --template, or run `toolcall-lab fix`.
  llama-server: Start llama-server with --jinja and a template that prints `tools`.
  other: Give the server a chat template that prints `tools`, and check that it has tool calling turned on.
context:
  ollama: Raise num_ctx{to}, or offer fewer tools. Through /v1, only the server's OLLAMA_CONTEXT_LENGTH or a Modelfile sets it.
  llama-server: Raise the context{to} (--ctx-size, or num_ctx on the kit's own engine), or offer fewer tools.
  other: Raise the server's context length{to}, shorten the history, or offer fewer tools.
