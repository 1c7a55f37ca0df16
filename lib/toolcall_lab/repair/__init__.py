"""Find the cause of a failure, search for a fix, and export it."""
