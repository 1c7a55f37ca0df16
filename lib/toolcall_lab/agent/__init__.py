"""The one agent loop, its styles of asking a model, and users' own agents."""
