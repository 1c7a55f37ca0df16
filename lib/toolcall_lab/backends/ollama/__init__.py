"""These are the parts of the back end for Ollama: its API, its models, and its replies."""
