"""Short made-up conversations that exercise each part of a chat template. Their values are easy to find in a prompt.

The user asks about the water, the model calls water_level(harbour="Alderwick"), and the result is "3.71 metres".
A `Form` is one variation on that, and forms.yaml lists those that real clients send.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.backends.messages import to_wire
from toolcall_lab.errors import LabError
from toolcall_lab.prompts import jinja
from toolcall_lab.records import Call, Json, Message, Record

DESCRIPTION = "Gives the height of the tide"
ARGUMENT = "Alderwick"
RESULT = "3.71 metres"
# The tools that are called are not on offer, so that a call in the prompt can be told from the list of tools.
CALLED_NAME = "water_level"
SECOND_NAME = "wind_speed"
ID_PREFIX = "call00"  # how the ids that the kit gives to calls begin


def _tool(name: str, description: str, more_properties: Json) -> Json:
    properties = {"harbour": {"type": "string", "description": "A port"}, **more_properties}
    parameters = {"type": "object", "properties": properties, "required": ["harbour"]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = [_tool("tide_height", DESCRIPTION, {})]
SYSTEM = [Message(role="system", content="Be brief.")]
LATER_SYSTEM = [Message(role="system", content="It is now noon.")]
ASKED = [Message(role="user", content="How high is the water?")]
ANSWERED = [Message(role="assistant", content="Quite high."), Message(role="user", content="And tomorrow?")]


class Form(Record):
    """One shape of a request. The defaults are a question, a plain call and its result, as the kit sends them."""

    about: str = "one call and its result"
    spared: str = ""  # the Jinja engines that never meet a crash on this form, which makes a crash a mere warning
    turns: int = 3  # how many of these it has: the question, the call, its result, and a further exchange
    system: bool = False  # whether a system message comes first
    later_system: bool = False  # whether another stands before the last question
    in_parts: str = ""  # the role whose content is a list of parts
    content: str | None = ""  # the text beside the call
    calls: int = 1
    results: int = 1
    arguments: Json = {}  # of each call, besides the harbour
    string_arguments: bool = False  # whether the arguments are a string of JSON
    offered: bool = True  # whether there are tools
    properties: Json = {}  # the second tool's parameters, besides the harbour
    without: str = ""  # a field that the second tool or the assistant's turn lacks

    def but(self, **changes: Any) -> "Form":
        return self.model_copy(update=changes)

    def messages(self) -> list[Message]:
        arguments = {"harbour": ARGUMENT, **self.arguments}
        calls = tuple(Call(name=name, arguments=arguments) for name in (CALLED_NAME, SECOND_NAME)[: self.calls])
        calling = [Message(role="assistant", content=self.content or "", calls=calls)]
        results = [Message(role="tool", name=CALLED_NAME, content=RESULT)] * self.results
        messages = list(SYSTEM) if self.system else []
        for turn in [ASKED, calling, results, ANSWERED][: self.turns]:
            messages += turn
        if self.later_system:
            messages[-1:-1] = LATER_SYSTEM
        return messages

    def tools(self) -> list[Json]:
        if not self.offered:
            return []
        second = _tool("moon_phase", "Moon", self.properties)
        second["function"].pop(self.without, None)
        return [*TOOLS, second]

    def render(self, source: str, in_parts: bool = False) -> str:
        """Render this request with a Jinja template. With `in_parts`, each message's content is a list of parts."""
        messages = to_wire(self.messages())
        for message in messages:
            if "tool_calls" in message:
                self._reshape(message)
            if in_parts or message["role"] == self.in_parts:
                message["content"] = [{"type": "text", "text": message.get("content") or ""}]
        tools = self.tools() or None
        return jinja.render(
            source, messages=messages, tools=tools, add_generation_prompt=True, bos_token="<s>", eos_token="</s>"
        )

    def _reshape(self, calling: Json) -> None:
        """Give the assistant's turn the shapes that the kit's own messages cannot take, such as null content."""
        calling["content"] = self.content
        calling.pop(self.without, None)
        if self.string_arguments:
            for call in calling["tool_calls"]:
                call["function"]["arguments"] = json.dumps(call["function"]["arguments"])


Render = Callable[[Form], str]  # gives one template's prompt for a form, or raises a LabError

PLAIN = Form()
QUESTION = Form(turns=1)
CALLED = PLAIN.messages()
_FORMS_FILE = Path(__file__).with_name("forms.yaml")
FORMS = {name: Form(**fields) for name, fields in yaml.safe_load(_FORMS_FILE.read_bytes()).items()}
# The ways to send one call. Some templates were written for one of the later ones, and show calls in no other.
DIALECTS = [
    PLAIN,
    FORMS["string-arguments"],
    FORMS["null-content"],
    Form(about="null content and arguments as a JSON string", content=None, string_arguments=True),
]


def try_render(render: Render, form: Form) -> str:
    """Give the prompt for a form, or an empty text if the template fails on it."""
    try:
        return render(form)
    except jinja.Unbounded:
        raise
    except LabError:
        return ""


def replays(prompt: str) -> bool:
    """Tell whether a prompt replays the call, which means that it shows the model the call that it made."""
    before, argument, _ = prompt.partition(ARGUMENT)
    # Kimi's ids hold the tool's name, so an id may stand for the name.
    return bool(argument) and (CALLED_NAME in prompt or ID_PREFIX in before)


def first_replayed(render: Render, forms: list[Form]) -> Form | None:
    """Find the first of these forms whose call a template replays."""
    for form in forms:
        if replays(try_render(render, form)):
            return form
    return None
