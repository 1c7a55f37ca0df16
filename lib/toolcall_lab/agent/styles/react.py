"""Text ReAct: a system message describes the tools, and the model writes Thought, Action and Action Input."""

import json
from collections.abc import Sequence
from pathlib import Path

from toolcall_lab.agent.styles.action_input import bind_text_input
from toolcall_lab.agent.styles.base import Style, as_parsed
from toolcall_lab.backends.base import OnText
from toolcall_lab.parsing.calls import Parsed, parse_calls
from toolcall_lab.parsing.reasoning import apart_from_reasoning
from toolcall_lab.prompts import jinja
from toolcall_lab.records import Json, Message, Step


class React(Style):
    """Asks in plain text, so that it works on any chat model. The server is never given the tools."""

    briefing = Path(__file__).with_name("react.jinja").read_text(encoding="utf-8")
    stops = ("Observation:",)  # the model would go on to invent the tool's result

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        if self.backend.describe().serves_template:
            step = self.backend.chat(self._with_instructions(messages, tools), [], options, on_text)
        else:
            step = self.backend.complete(self.render(messages, tools), options, on_text)
        step = apart_from_reasoning(step)
        if not tools:
            return step
        step = step.model_copy(update={"raw": step.content})
        return as_parsed(step, _read_actions(step, tools))

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        messages = self._with_instructions(messages, tools)
        if self.backend.describe().serves_template:
            return self.backend.chat_prompt(messages, [], self.stack.options)
        return self._raw_prompt(messages, [])

    def _call_syntax(self) -> Json:
        return {"call_format": "react"}

    def _with_instructions(self, messages: Sequence[Message], tools: Sequence[Json]) -> list[Message]:
        messages = super()._with_instructions(messages, tools)
        if not tools:
            return messages
        return [_as_react_text(message) for message in messages]

    def _system_texts(self, instruction: str, tools: Sequence[Json]) -> list[str]:
        described = [_describe_tool(tool["function"]) for tool in tools]
        return [jinja.render(self.briefing, instruction=instruction, tools=described).strip()]


def _describe_tool(function: Json) -> Json:
    """Return what react.jinja says of a tool: its name, its description and its inputs."""
    properties = function.get("parameters", {}).get("properties", {})
    inputs = ", ".join(_describe_input(name, schema) for name, schema in properties.items())
    return {"description": "", **function, "inputs": inputs or "nothing"}


def _describe_input(name: str, schema: Json) -> str:
    """Describe one parameter, as in "hour (integer; 0-23)". That a parameter is text goes without saying."""
    if schema.get("type") in ("object", "array"):
        return f"{name} (give all inputs as one JSON object; this one fits {json.dumps(schema)})"
    choices = " or ".join(str(choice) for choice in schema.get("enum", []))
    kind = choices or schema.get("type")
    hints = [str(hint) for hint in (kind, schema.get("description")) if hint and hint != "string"]
    if not hints:
        return name
    return f"{name} ({'; '.join(hints)})"


def _read_actions(step: Step, tools: Sequence[Json]) -> Parsed:
    """Read the calls in a reply. The thought before the first one is kept as the reply's text."""
    parsed = parse_calls(step.content, "react")
    if not parsed.calls:
        return parsed
    if step.stop_reason != "stop":  # plain text has no closing bracket whose absence would show the cut
        return Parsed(status="malformed", problem="The action was cut off.")
    calls = tuple(bind_text_input(call, tools) for call in parsed.calls)
    thought = step.content.partition("Action:")[0].strip()
    return Parsed(status="valid", calls=calls, text=thought)


def _as_react_text(message: Message) -> Message:
    """Write a result as an Observation, and a reply of the model's as the actions that it stands for."""
    if message.role == "tool":
        return Message(role="user", content=f"Observation: {message.content}")
    if message.role != "assistant":
        return message
    if not message.calls:
        return Message(role="assistant", content=f"Action: Response To Human\nAction Input: {message.content}")
    lines = [f"Action: {call.name}\nAction Input: {_action_input(call.arguments)}" for call in message.calls]
    if message.content:
        lines.insert(0, message.content)
    return Message(role="assistant", content="\n".join(lines))


def _action_input(arguments: Json) -> str:
    """Write a lone text or number as it is, and any other arguments as JSON."""
    match list(arguments.values()):
        case [str() | int() | float() as value]:
            return str(value)
    return json.dumps(arguments, ensure_ascii=False)
