"""What each family of models looks like, and how to read calls out of text."""
