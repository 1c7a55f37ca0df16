"""Find a template's defects in the prompts that it renders."""
