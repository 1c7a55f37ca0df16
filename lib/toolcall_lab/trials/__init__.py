"""The store, the runner and the decision probe."""
