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
    briefing = Path(__file__).with_name("react.jinja").read_text(encoding="utf-8")
    stops = ("Observation:",)  # the model would go on to invent the tool's result

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        if self.backend.describe().serves_template:
            step = self.backend.chat(self._worded(messages, tools), [], options, on_text)
        else:
            step = self.backend.complete(self.render(messages, tools), options, on_text)
        step = apart_from_reasoning(step)
        return as_parsed(step.model_copy(update={"raw": step.content}), _read_react(step, tools)) if tools else step

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        if not self.backend.describe().serves_template:
            return self._as_text(self._worded(messages, tools), [])
        return self.backend.chat_prompt(self._worded(messages, tools), [], self.stack.options)

    def _syntax(self) -> Json:
        return {"call_format": "react"}

    def _worded(self, messages: Sequence[Message], tools: Sequence[Json]) -> list[Message]:
        worded = super()._worded(messages, tools)
        return list(map(_as_react_text, worded)) if tools else worded

    def _instruction(self, instruction: str, tools: Sequence[Json]) -> list[str]:
        described = [{"description": "", **tool["function"], "inputs": _inputs(tool["function"])} for tool in tools]
        return [jinja.render(self.briefing, instruction=instruction, tools=described).strip()]


def _inputs(function: Json) -> str:
    properties = function.get("parameters", {}).get("properties", {})
    return ", ".join(name + _hint(schema) for name, schema in properties.items()) or "nothing"


def _hint(schema: Json) -> str:
    if schema.get("type") in ("object", "array"):
        return f" (give all inputs as one JSON object; this one fits {json.dumps(schema)})"
    kind = " or ".join(map(str, schema.get("enum", []))) or schema.get("type", "")
    hints = [str(hint) for hint in (kind, schema.get("description")) if hint and hint != "string"]
    return f" ({'; '.join(hints)})" if hints else ""


def _read_react(step: Step, tools: Sequence[Json]) -> Parsed:
    parsed = parse_calls(step.content, "react")
    if not parsed.calls:
        return parsed
    if step.stop_reason != "stop":  # plain text has no closing bracket to miss
        return Parsed(status="malformed", problem="The action was cut off.")
    calls = tuple(bind_text_input(call, tools) for call in parsed.calls)
    return Parsed(status="valid", calls=calls, text=step.content.partition("Action:")[0].strip())


def _as_react_text(message: Message) -> Message:
    if message.role == "tool":
        return Message(role="user", content=f"Observation: {message.content}")
    if message.role != "assistant":
        return message
    actions = [(call.name, _action_input(call.arguments)) for call in message.calls]
    lines = [message.content] if actions and message.content else []
    for name, text in actions or [("Response To Human", message.content)]:
        lines.append(f"Action: {name}\nAction Input: {text}")
    return Message(role="assistant", content="\n".join(lines))


def _action_input(arguments: Json) -> str:
    values = list(arguments.values())
    is_plain = len(values) == 1 and isinstance(values[0], str | int | float)
    return str(values[0]) if is_plain else json.dumps(arguments, ensure_ascii=False)
