"""Reads why a reply ended and which tools it calls, in the same way for every server."""

import json
from collections.abc import Iterable

from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.errors import Outage
from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import TOO_DEEP, Unreadable, read_json
from toolcall_lab.records import Json

# The kit records one of these four reasons. Each is followed by the words that servers have for it.
_WORDS_FOR_REASONS = {
    "stop": "stop tool_calls tool_call tool_use function_call eos eos_token end_turn stop_sequence word",
    "length": "length limit max_tokens max_output_tokens model_length",
    "content_filter": "content_filter refusal safety sensitive recitation",
    "aborted": "repetition malformed_function_call",
}


def stop_reason(given: Iterable[str | None]) -> str:
    """Returns why a reply ended, from all the reasons that the server gave in the course of it.

    A reply with no reason, or with one that is not known to be about the model's text, is an outage and not scored.
    """
    reasons = [_reason_for(word.lower()) for word in given if word]
    if not reasons:
        raise Outage("The reply broke off before its end")
    for reason in reasons:
        if reason != "stop":
            return reason
    return "stop"


def _reason_for(word: str) -> str:
    for reason, words in _WORDS_FOR_REASONS.items():
        if word in words.split():
            return reason
    raise Outage(f"The reply broke off before its end ({word})")


def read_calls(calls: Iterable[tuple[object, list[object]]]) -> Json:
    """Returns the `calls` or the `malformed` field of a Step, from each call's name and the pieces of its arguments.

    Arguments that were cut off are never completed, since that would credit the model with a call it did not make.
    """
    checked = []
    try:
        for name, pieces in calls:
            text = with_whole_characters("".join(_as_text(piece) for piece in pieces))
            arguments = read_json(text.strip() or "{}")
            checked.append(checked_call(name, arguments))
    except Unreadable as error:
        return {"malformed": f"{error} The arguments were: {text}", "unread_call": (str(name), text)}
    except RecursionError:
        return {"malformed": TOO_DEEP}
    return {"calls": checked}


def issued_ids(ids: Iterable[object]) -> tuple[str, ...]:
    """Returns the ids that a server gave to a reply's calls, or none unless each call has one."""
    given = list(ids)
    texts = tuple(each for each in given if isinstance(each, str))
    return texts if len(texts) == len(given) else ()


def _as_text(piece: object) -> str:
    if isinstance(piece, str):
        return piece
    return json.dumps(piece, ensure_ascii=False)


def rounded_logprobs(entries: Iterable[Json]) -> list[tuple[str, float]]:
    """Returns each token with its log-probability, as a Step stores them."""
    return [(entry["token"], round(entry["logprob"], 4)) for entry in entries]
