"""Ollama's API, its models, and a private server."""
