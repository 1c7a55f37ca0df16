"""Bring an entry of another form of log to the plain one, {"messages": [...], "tools": [...]}, or refuse it by name."""

from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import yaml

from toolcall_lab.backends.protocols.exchange import FIELDS, finished_message, is_exchange
from toolcall_lab.cases.user_files.columns import as_list, column_name
from toolcall_lab.errors import LabError
from toolcall_lab.files.json_reader import parse_json
from toolcall_lab.records import Json

_SHAREGPT_ROLES = {"gpt": "assistant", "chatgpt": "assistant", "observation": "tool", "function_response": "tool"}
_SHAREGPT_KEYS = ("conversations", "system", "tools")


def in_plain_form(entry: Json) -> Json:
    """Return a line of the proxy's record or of ShareGPT as a plain log has it. Any other entry is left as it is."""
    if is_exchange(entry):
        return _from_exchange(entry)
    if "conversations" in entry and "messages" not in entry:
        return _from_sharegpt(entry)
    if "messages" in entry:
        _refuse_other_parts(entry["messages"])
    elif "prompt" not in map(column_name, entry):
        _refuse_other_form(entry)
    return entry


def _from_exchange(exchange: Json) -> Json:
    reply = finished_message(exchange)
    if reply is None:
        raise LabError("it has no finished reply: it met an error or the token cap, or its client hung up.")
    request = exchange["request"]
    added_by_user = {key: value for key, value in exchange.items() if key not in FIELDS}
    return added_by_user | {"messages": [*as_list(request.get("messages")), reply], "tools": request.get("tools")}


def _from_sharegpt(entry: Json) -> Json:
    messages = [_from_sharegpt_turn(turn) for turn in as_list(entry["conversations"])]
    if entry.get("system"):
        messages.insert(0, {"role": "system", "content": entry["system"]})
    tools = entry.get("tools")
    if isinstance(tools, str):
        tools = parse_json(tools or "[]", "`tools`")
    others = {key: value for key, value in entry.items() if key not in _SHAREGPT_KEYS}
    return others | {"messages": messages, "tools": tools}


def _from_sharegpt_turn(turn: Any) -> Any:
    if not isinstance(turn, dict) or "from" not in turn:
        return turn
    speaker = str(turn["from"])
    value = turn.get("value")
    if speaker != "function_call":
        return turn | {"role": _SHAREGPT_ROLES.get(speaker, speaker), "content": value}
    if isinstance(value, str):
        value = parse_json(value, "a `function_call`")
    return {"role": "assistant", "tool_calls": as_list(value)}


@cache
def _other_forms() -> Json:
    return yaml.safe_load(Path(__file__).with_name("other_forms.yaml").read_bytes())


def _refuse_other_form(entry: Json) -> None:
    for name, keys in _other_forms()["cases"].items():
        if all(key in entry for key in keys):
            _refuse(name)


def _refuse_other_parts(messages: Any) -> None:
    """Refuse calls that are only parts of a message's content, since they would be taken for none."""
    for message in as_list(messages):
        if not isinstance(message, dict) or message.get("tool_calls") or not isinstance(message.get("content"), list):
            continue
        parts = [part for part in message["content"] if isinstance(part, dict)]
        for name, marks in _other_forms()["content parts"].items():
            if any(mark in part or mark == part.get("type") for part in parts for mark in marks):
                _refuse(name)


def _refuse(name: str) -> NoReturn:
    raise LabError(
        f"it has the form of {name}, which the kit does not read. Convert it to OpenAI's chat messages or to "
        "ShareGPT, or record the chats with `toolcall-lab proxy --record`."
    )
