"""Built-in suites, BFCL, the files and logs of users, and the judge."""
