"""Tools, the one agent loop, and the styles of asking."""
