"""Find a chat template's defects in the prompts that it renders, and mend them. Start at rules.py."""
