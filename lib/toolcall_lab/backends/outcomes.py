"""What the end of a reply and its calls mean, whichever server sent them."""

import json
from collections.abc import Iterable

from toolcall_lab.backends.strings import mended
from toolcall_lab.errors import Outage
from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import TOO_DEEP, Unreadable, read_json
from toolcall_lab.records import Json

_STOPS = "stop tool_calls tool_call tool_use function_call eos eos_token end_turn stop_sequence word"
_ENDINGS = {
    **dict.fromkeys(_STOPS.split(), "stop"),
    **dict.fromkeys(["length", "limit", "max_tokens", "max_output_tokens", "model_length"], "length"),
    **dict.fromkeys(["content_filter", "refusal", "safety", "sensitive", "recitation"], "content_filter"),
    **dict.fromkeys(["repetition", "malformed_function_call"], "aborted"),
}


def stop_reason(given: Iterable[str | None]) -> str:
    """From all the reasons in one reply. Only those that are known to be about the model's text are scored."""
    reasons = [reason.lower() for reason in given if reason]
    if (unknown := [reason for reason in reasons if reason not in _ENDINGS]) or not reasons:
        raise Outage("The reply broke off before its end" + "".join(f" ({reason})" for reason in unknown[:1]))
    return next((_ENDINGS[reason] for reason in reasons if _ENDINGS[reason] != "stop"), "stop")


def read_calls(calls: Iterable[tuple[object, list[object]]]) -> Json:
    """The fields of a Step, from each call's name and the pieces of its arguments. A cut-off call is never closed."""
    read, text = [], ""
    try:
        for name, pieces in calls:
            text = mended("".join(p if isinstance(p, str) else json.dumps(p, ensure_ascii=False) for p in pieces))
            read.append(checked_call(name, read_json(text.strip() or "{}")))
    except Unreadable as error:
        return {"malformed": f"{error} The arguments were: {text}"}
    except RecursionError:
        return {"malformed": TOO_DEEP}
    return {"calls": read}
