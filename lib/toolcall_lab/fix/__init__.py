"""Try a few setups on dev cases, test the best one on held-out cases, and write it out to be installed."""
