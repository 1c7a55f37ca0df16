"""The guard's three prompts: for the kind of message, for the calls, and for a reply."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby

from toolcall_lab.guard.parts import ANSWER, CALL, TASK, Json, Layout, Messages, Settings
from toolcall_lab.guard.scene import Scene
from toolcall_lab.guard.schemas import about, heading
from toolcall_lab.guard.words import in_words, leaves

KIND = "Kind:"  # the last line of a triage prompt
SHORT = 200  # characters of an earlier turn in triage


def triage_prompt(settings: Settings, messages: Messages) -> str:
    """With tools in view, a small model takes trivia for a request."""
    spoken = [each for each in messages if each["role"] in ("user", "assistant") and each["content"]][-3:]
    lines = [f"{'User' if m['role'] == 'user' else 'App'}: {' '.join(m['content'].split())}" for m in spoken]
    return "\n".join([settings.triage, *(line[:SHORT] for line in lines[:-1]), *lines[-1:], KIND])


def calls_prompt(settings: Settings, layout: Layout, scene: Scene, tasks: Mapping[int, str]) -> str:
    """A task in its own words helps a small model to choose a tool, or none."""
    examples = [_log(settings, each["tools"], each["messages"], []) for each in settings.examples]
    real = [
        each | {"task": tasks.get(task_key(scene.given[:number], each["calls"]))} if each.get("calls") else each
        for number, each in enumerate(scene.given)
    ]
    logs = [*examples, _log(settings, list(scene.offered.values()), real, settings.turns)]
    return "".join(map(layout.write, logs)) + layout.opening("assistant")


def task_key(before: Messages, calls: Sequence[Json]) -> int:
    """Of all that the user and the tools said, so that no other conversation is shown this one's task."""
    said = (each["content"] for each in before if each["role"] in ("user", "tool"))
    return hash((*said, *(_written(call, call["name"]) for call in calls)))


def _log(settings: Settings, functions: Sequence[Json], messages: Messages, turns: Messages) -> list[Json]:
    abouts, headings = ({each["name"]: read(each) for each in functions} for read in (about, heading))
    system = [f"{settings.instruction} {settings.convention}", "Functions:"]
    system += [f"- {abouts[name]}: {headings[name]}" for name in headings]
    lines = [("system", line) for line in system + [m["content"] for m in messages if m["role"] == "system"]]
    for each in [*turns, *messages]:
        if calls := each.get("calls"):
            named = " and ".join(dict.fromkeys(abouts.get(call["name"], call["name"]) for call in calls))
            lines.append(("assistant", f"{TASK}: {each.get('task') or named}"))
            lines += [("assistant", _written(call, headings.get(call["name"], call["name"]))) for call in calls]
        elif each["role"] == "assistant":
            lines.append(("assistant", f"{ANSWER}: {each['content']}"))
        elif each["role"] != "system":
            lines.append(("user", "Result: " * (each["role"] == "tool") + each["content"]))
    by_role = groupby(lines, key=lambda line: line[0])
    return [{"role": role, "content": "\n".join(text for _, text in group)} for role, group in by_role]


def _written(call: Json, signature: str) -> str:
    """The whole signature, since a small model forgets what stands far back."""
    given = "" if call.get("arguments") is None else "\n" + json.dumps(call["arguments"], ensure_ascii=False)
    return f"{CALL}: {signature}{given}"


def briefed(messages: Messages, instruction: str, turns: Messages = ()) -> list[Json]:
    """The user's system prompt stays as it is, and the instruction follows it."""
    system = "\n\n".join(filter(None, [*(m["content"] for m in messages if m["role"] == "system"), instruction]))
    opening = [{"role": "system", "content": system}] if system else []
    return [*opening, *turns, *(each for each in messages if each["role"] != "system")]


def without_calls(settings: Settings, scene: Scene) -> list[Json]:
    """For a reply. Each result is in the user's turn before it, so that there is no call to imitate."""
    told, calls, results = list[Json](), list[Json](), list[str]()
    for each in [*scene.given, {"role": "", "content": "."}]:
        calls += each.get("calls", ())
        if each["role"] == "tool":
            call = calls.pop(0) if calls else Json(name="result", arguments={})
            given = ", ".join(map(str, leaves(call["arguments"])))
            results.append(f"- {in_words(call['name'])} ({given}): {each['content']}")
        elif not each.get("calls"):
            if results:
                asked = told.pop()["content"] + "\n\n" if told and told[-1]["role"] == "user" else ""
                content = asked + settings.results.replace("RESULTS", "\n".join(results))
                told, calls, results = [*told, {"role": "user", "content": content}], [], []
            told.append(each)
    return briefed(told[:-1], settings.results_instruction if scene.is_after_result else settings.reply_instruction)
