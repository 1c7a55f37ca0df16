"""Short conversations that exercise each part of a template. Their values are easy to find in a prompt."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.backends.messages import to_wire
from toolcall_lab.errors import LabError
from toolcall_lab.prompts import jinja
from toolcall_lab.records import Call, Json, Message, Record

DESCRIPTION, ARGUMENT, RESULT = "Gives the height of the tide", "Alderwick", "3.71 metres"
CALLED_NAME, SECOND_NAME = "water_level", "wind_speed"  # not offered, so that they can be told from the list of tools
_HARBOUR = {"harbour": {"type": "string", "description": "A port"}}


def _tool(name: str, description: str, properties: Json, without: str = "") -> Json:
    parameters = {"type": "object", "properties": _HARBOUR | properties, "required": ["harbour"]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": {key: value for key, value in function.items() if key != without}}


TOOLS = [_tool("tide_height", DESCRIPTION, {})]
SYSTEM = [Message(role="system", content="Be brief.")]
ASKED = [Message(role="user", content="How high is the water?")]
CALLED = [
    *ASKED,
    Message(role="assistant", calls=(Call(name=CALLED_NAME, arguments={"harbour": ARGUMENT}),)),
    Message(role="tool", name=CALLED_NAME, content=RESULT),
]
ANSWERED = [Message(role="assistant", content="Quite high."), Message(role="user", content="And tomorrow?")]


class Form(Record):
    """One shape of a request. The defaults are a plain call and its result, as the kit sends them."""

    about: str = "one call and its result"
    spared: str = ""  # who never meets a crash on it, which makes one a warning
    turns: int = 3  # of these: the question, the call, its result, and a further exchange
    system: bool = False
    content: str | None = ""  # beside the call
    calls: int = 1
    results: int = 1
    arguments: Json = {}  # further ones
    string_arguments: bool = False
    offered: bool = True
    properties: Json = {}  # further parameters of a tool
    without: str = ""  # a field that the tool or the assistant's turn lacks

    def but(self, **changes: Any) -> "Form":
        return self.model_copy(update=changes)

    def messages(self) -> list[Message]:
        names = [CALLED_NAME, SECOND_NAME][: self.calls]
        calls = tuple(Call(name=name, arguments={"harbour": ARGUMENT, **self.arguments}) for name in names)
        turns = [ASKED, [Message(role="assistant", content=self.content or "", calls=calls)], CALLED[2:] * self.results]
        said = [message for turn in [*turns, ANSWERED][: self.turns] for message in turn]
        return SYSTEM * self.system + said

    def tools(self) -> list[Json]:
        return [*TOOLS, _tool("moon_phase", "Moon", self.properties, self.without)] if self.offered else []

    def render(self, source: str, in_parts: bool = False) -> str:
        """As Jinja, in shapes that the kit's own messages cannot take."""
        messages = to_wire(self.messages())
        for turn in (message for message in messages if "tool_calls" in message):
            turn["content"] = self.content
            turn.pop(self.without, None)
            for call in turn["tool_calls"] if self.string_arguments else ():
                call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
        for message in messages if in_parts else ():
            message["content"] = [{"type": "text", "text": message.get("content") or ""}]
        values = {"tools": self.tools() or None, "bos_token": "<s>", "eos_token": "</s>"}
        return jinja.render(source, messages=messages, add_generation_prompt=True, **values)


Render = Callable[[Form], str]
PLAIN, QUESTION = Form(), Form(turns=1)
FORMS = {
    name: Form(**form) for name, form in yaml.safe_load(Path(__file__).with_name("forms.yaml").read_bytes()).items()
}
# Some templates were written for these, and replay calls in no other.
DIALECTS = [
    FORMS["string-arguments"],
    FORMS["null-content"],
    Form(about="null content and arguments as a JSON string", content=None, string_arguments=True),
]


def attempt(render: Render, form: Form) -> str:
    """The prompt, or nothing if the template fails."""
    try:
        return render(form)
    except jinja.Unbounded:
        raise
    except LabError:
        return ""


def replays(prompt: str) -> bool:
    # Kimi's ids hold the tool's name, so an id may stand for it.
    return ARGUMENT in prompt and (CALLED_NAME in prompt or "call00" in prompt.partition(ARGUMENT)[0])
