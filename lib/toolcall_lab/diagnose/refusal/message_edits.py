"""The edits to a refused request's messages. Each function yields one for every place where it applies."""

import json
from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnose.refusal.edits import REMOVE, Edit, Place, start_of
from toolcall_lab.records import Json

LONG_TEXT = 4000  # characters
_SHORTENED_TEXT = 200
_NEEDED_IN_A_MESSAGE = ("role", "content", "tool_calls", "tool_call_id")
_NEEDED_IN_A_CALL = ("id", "type", "function")
_SYSTEM_ROLES = ("system", "developer")


def _messages(request: Json) -> Iterator[tuple[Place, Json, str]]:
    """Yield each message with its place and its name."""
    for index, message in enumerate(request["messages"]):
        yield ("messages", index), message, f"message {index + 1} ({message.get('role')})"


def _calls(request: Json) -> Iterator[tuple[Place, Json, str]]:
    """Yield each call in the history with its place and the name of its message."""
    for place, message, name in _messages(request):
        for index, call in enumerate(message.get("tool_calls") or []):
            yield (*place, "tool_calls", index), call, name


def _rounds(request: Json) -> list[list[tuple[Place, Json, str]]]:
    """Group the messages, so that a turn with calls goes together with the results that follow it."""
    rounds: list[list[tuple[Place, Json, str]]] = []
    for place, message, name in _messages(request):
        follows_calls = bool(rounds) and bool(rounds[-1][0][1].get("tool_calls"))
        if message.get("role") == "tool" and follows_calls:
            rounds[-1].append((place, message, name))
        else:
            rounds.append([(place, message, name)])
    return rounds


def _removal(messages: list[tuple[Place, Json, str]]) -> dict[Place, Any]:
    return {place: REMOVE for place, _, _ in messages}


def unmatched_results(request: Json) -> Iterator[Edit]:
    for messages in _rounds(request):
        (_, message, name), *results = messages
        called = sorted(str(call.get("id")) for call in message.get("tool_calls") or [])
        answered = sorted(str(result.get("tool_call_id")) for _, result, _ in results)
        removal = _removal(messages)
        if message.get("role") == "tool":
            yield Edit(f"{name}, a result that follows no call", removal)
        elif called != answered:
            yield Edit(f"{name}, whose calls have the ids {called} while the results have {answered}", removal)


def parallel_calls(request: Json) -> Iterator[Edit]:
    for (place, message, name), *results in _rounds(request):
        first, *others = message.get("tool_calls") or [None]
        if others:
            later_results = _removal(results[1:])
            yield Edit(f"the parallel calls of {name}", {(*place, "tool_calls"): [first], **later_results})


def missing_fields(request: Json) -> Iterator[Edit]:
    for (place, message, name), *results in _rounds(request):
        calls = message.get("tool_calls") or []
        if calls and not message.get("reasoning_content"):
            yield Edit(f"the lack of `reasoning_content` in {name}", {(*place, "reasoning_content"): "I will call."})
        for call, (result_place, result, result_name) in zip(calls, results, strict=False):
            if "name" not in result:
                tool = call.get("function", {}).get("name")
                yield Edit(f"the lack of `name` in {result_name}", {(*result_place, "name"): tool})
    for place, call, name in _calls(request):
        if "type" not in call:
            yield Edit(f"the lack of `type` in a call of {name}", {(*place, "type"): "function"})


def long_texts(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        content = message.get("content")
        if isinstance(content, str) and len(content) > LONG_TEXT:
            shortened = {(*place, "content"): content[:_SHORTENED_TEXT]}
            yield Edit(f"the length of {name}, {len(content):,} characters", shortened)


def call_ids(request: Json) -> Iterator[Edit]:
    for number, (place, call, name) in enumerate(_calls(request)):
        plain_id = f"edit{number:05}"  # nine letters and digits, which is what the strictest servers ask for
        changes: dict[Place, Any] = {(*place, "id"): plain_id}
        for result_place, result, _ in _messages(request):
            is_later = int(result_place[1]) > int(place[1])
            if is_later and result.get("role") == "tool" and result.get("tool_call_id") == call.get("id"):
                changes[(*result_place, "tool_call_id")] = plain_id
        yield Edit(f"the call id {call.get('id')!r} in {name}", changes)


def parts_other_than_text(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        if message.get("images"):
            yield Edit(f"the images of {name}", {(*place, "images"): REMOVE})
        for index, part in enumerate(_parts_of(message)):
            if part.get("type") != "text":
                stand_in = {"type": "text", "text": "(left out)"}
                yield Edit(f"the {part.get('type')} part of {name}", {(*place, "content", index): stand_in})


def _parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [part if isinstance(part, dict) else {"type": "bare", "text": part} for part in content]


def content_other_than_text(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        content = message.get("content")
        if content and isinstance(content, list):
            text = " ".join(str(part.get("text") or "(left out)") for part in _parts_of(message))
            yield Edit(f"the content of {name} as a list of parts", {(*place, "content"): text})
        elif content and not isinstance(content, str):
            yield Edit(f"the content of {name} as an object", {(*place, "content"): json.dumps(content)})
        elif not content:
            yield Edit(f"the {json.dumps(content)} content of {name}", {(*place, "content"): "(none)"})


def forms_of_arguments(request: Json) -> Iterator[Edit]:
    for place, call, name in _calls(request):
        arguments = call.get("function", {}).get("arguments")
        place = (*place, "function", "arguments")
        if not isinstance(arguments, str):
            yield Edit(f"the arguments as an object in {name}", {place: json.dumps(arguments)})
            continue
        try:
            yield Edit(f"the arguments as a JSON string in {name}", {place: json.loads(arguments)})
        except ValueError:
            yield Edit(f"the arguments in {name}, which are not JSON", {place: "{}"})


def fields_of_messages(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        if message.get("role") == "developer":
            yield Edit(f"the role of {name}", {(*place, "role"): "system"})
        for field in message:
            if field not in _NEEDED_IN_A_MESSAGE:
                yield Edit(f"the field `{field}` of {name}", {(*place, field): REMOVE})
        if "tool_calls" in message and not message["tool_calls"]:
            yield Edit(f"the empty `tool_calls` of {name}", {(*place, "tool_calls"): REMOVE})
    for place, call, name in _calls(request):
        for field in call:
            if field not in _NEEDED_IN_A_CALL:
                yield Edit(f"the field `{field}` of a call in {name}", {(*place, field): REMOVE})


def later_system_messages(request: Json) -> Iterator[Edit]:
    for place, message, name in list(_messages(request))[1:]:
        if message.get("role") in _SYSTEM_ROLES:
            part = f"{name}, a system message that is not the first: {_opening(message)}"
            yield Edit(part, {place: REMOVE})


def whole_messages(request: Json) -> Iterator[Edit]:
    """Remove each message but the user's last. A call goes together with its results."""
    last_of_user = _last_of_user(request)
    for messages in _rounds(request):
        place, message, name = messages[0]
        removal = _removal(messages)
        if message.get("tool_calls"):
            yield Edit(f"{name} with its calls and their results", removal)
        elif place != last_of_user:
            yield Edit(f"{name}: {_opening(message)}", removal)


def last_words_of_user(request: Json) -> Iterator[Edit]:
    last_of_user = _last_of_user(request)
    for place, message, name in _messages(request):
        if place == last_of_user:
            yield Edit(f"the text of {name}: {_opening(message)}", {(*place, "content"): "Hello."})


def _last_of_user(request: Json) -> Place | None:
    places = [place for place, message, _ in _messages(request) if message.get("role") == "user"]
    return places[-1] if places else None


def _opening(message: Json) -> str:
    return repr(start_of(str(message.get("content")), 60))
