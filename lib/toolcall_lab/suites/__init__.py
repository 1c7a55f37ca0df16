"""Cases, the built-in suites, and the judge."""
