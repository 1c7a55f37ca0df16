"""Find templates and wordings, put them onto a model, and render them.

A template lays a conversation out as a prompt. A wording is what the model is told about when to call a tool.
"""
