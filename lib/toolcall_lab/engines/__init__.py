"""An engine is a program that runs models, such as Ollama. This folder installs and starts engines, and makes weights.

Nothing here sends a request to a running server, beyond asking whether it is up. That is the job of backends/.
"""
