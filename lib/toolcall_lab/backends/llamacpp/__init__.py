"""The parts of the back ends for llama-server."""
