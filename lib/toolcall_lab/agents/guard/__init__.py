"""The guard. It imports nothing else of the kit, since `fix` joins its modules into one file for the user's project."""

REVISION = 8  # in the key of a trial: raise it with any change to what the guard does
MODULES = ("parts", "words", "schemas", "scene", "prompts", "check", "drafts", "step", "chat_model")  # as they depend
