"""Turns the safetensors weights that Hugging Face holds into a GGUF file, which Ollama and llama.cpp can run."""
