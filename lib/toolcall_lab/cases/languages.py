"""The same requests in several languages, put to tools that are described in English.

Only the calls of the first reply are judged, since a case's keywords for the answer are English.
"""

from collections.abc import Iterable

from toolcall_lab.records import Call, Case, Json

_KINDS_WITH_LATER_CALLS = ("chain", "tool-error")  # their second call depends on the result of the first


def in_each_language(originals: Iterable[Case], translations: Json) -> list[Case]:
    """Make a case in English, and in each other language, of the first paraphrase of each translated family."""
    by_id = {case.id: case for case in originals}
    cases = []
    for family, texts_by_language in translations["families"].items():
        english = _first_reply_only(by_id[f"{family}-1"], translations["free_text"])
        cases.append(_tagged(english, "en"))
        for language, texts in texts_by_language.items():
            cases.append(_tagged(_saying(english, texts), language))
    return cases


def _first_reply_only(case: Case, free_text: list[str]) -> Case:
    calls = case.expect_calls
    if case.kind in _KINDS_WITH_LATER_CALLS:
        calls = calls[:1]
    expected = tuple(_without_arguments(call, free_text) for call in calls)
    unjudged: Json = {"expect_text": (), "forbid_text": ()}
    return case.model_copy(update={"expect_calls": expected, "calls_only": True, "max_steps": 1, **unjudged})


def _without_arguments(call: Call, names: list[str]) -> Call:
    arguments = call.arguments.get("$only", call.arguments)
    return Call(name=call.name, arguments={name: value for name, value in arguments.items() if name not in names})


def _saying(case: Case, texts: list[str]) -> Case:
    """Put these texts, in order, in place of what the user and the assistant say."""
    turns = list(case.messages)
    spoken = [number for number, turn in enumerate(turns) if turn.role in ("user", "assistant") and turn.content]
    for number, text in zip(spoken, texts, strict=True):
        turns[number] = turns[number].model_copy(update={"content": text})
    prompt = turns.pop().content if case.prompt else ""
    return case.model_copy(update={"history": tuple(turns), "prompt": prompt})


def _tagged(case: Case, language: str) -> Case:
    # The suite that takes the case fills in its own name.
    return case.model_copy(update={"id": f"{case.family}-{language}", "suite": "", "tags": {"language": language}})
