"""Short conversations that exercise each part of a template. Their values are easy to find in a prompt."""

from toolcall_lab.records import Call, Json, Message

DESCRIPTION, ARGUMENT, RESULT = "Gives the height of the tide", "Alderwick", "3.71 metres"
CALLED_NAME = "water_level"  # not an offered tool, so that it can be told from the list of tools
_PARAMETERS = {"type": "object", "properties": {"harbour": {"type": "string"}}, "required": ["harbour"]}
TOOLS: list[Json] = [
    {"type": "function", "function": {"name": "tide_height", "description": DESCRIPTION, "parameters": _PARAMETERS}}
]
ASKED = [Message(role="user", content="How high is the water?")]
CALLED = [
    *ASKED,
    Message(role="assistant", calls=(Call(name=CALLED_NAME, arguments={"harbour": ARGUMENT}),)),
    Message(role="tool", name=CALLED_NAME, content=RESULT),
]
ANSWERED = [Message(role="assistant", content="Quite high."), Message(role="user", content="And tomorrow?")]
