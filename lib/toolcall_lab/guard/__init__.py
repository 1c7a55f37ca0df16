"""The guard. It imports nothing else of the kit, since `fix` joins its modules into one file for the user's project."""

REVISION = 10  # in the key of a trial: raise it with any change to what the guard does
_READING = ("parts", "words", "schemas", "scene")
MODULES = (*_READING, "prompts", "check", "drafts", "replies", "step", "chat_model")  # each needs only earlier ones
