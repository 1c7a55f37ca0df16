"""Find out why one request goes wrong."""
