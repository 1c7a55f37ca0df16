"""Turn Hugging Face weights into a model that a server can run."""
