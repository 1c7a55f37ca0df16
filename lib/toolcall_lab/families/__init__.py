"""What is known of each model family, as data. A family is a group of models that share their special tokens."""
