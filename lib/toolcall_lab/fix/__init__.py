"""Search for a better setup, test it on held-out cases, and export it."""
