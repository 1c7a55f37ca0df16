"""Read what a failed reply shows of its own cause: its count of tokens, where its text went, and what is nearly right.

These need neither the prompt nor the raw text, so they serve on any server.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from toolcall_lab.backends.options import NO_PENALTIES
from toolcall_lab.cases.judge import Reason, written
from toolcall_lab.diagnose.advice import advice_on, name_of_token_cap
from toolcall_lab.diagnose.layers import UNWANTED_CALLS, Layer, Loss
from toolcall_lab.diagnose.outcomes import failure
from toolcall_lab.parsing.calls import Parsed, parse_calls
from toolcall_lab.records import Call, Json, Step, Trial, parameters_by_tool

FEWEST_LOST_TOKENS = 4  # an empty reply counts a few of its own, such as the one that ends it
MOST_TOKENS_OF_A_BARE_CALL = 30
NEARLY_EQUAL = 0.8  # the share of two texts' characters that they have in common
_LONGEST_COMPARED = 500  # characters


def clues(trial: Trial) -> list[Loss]:
    """List the losses that the replies of a failed conversation point to."""
    reason = failure(trial)
    if reason is None:
        return []
    found: list[Loss] = []
    for step in trial.steps:
        reading = written(step, trial)
        found += _cut_call(trial, step, reading)
        found += _missing_text(trial, step, reading)
        if fault := _spoilt_by_the_parser(step):
            found.append(
                Loss(Layer.PARSED, "parser", fault, advice_on("spoilt-call", trial.setup, step), UNWANTED_CALLS)
            )
        if reason is Reason.MISSED_CALL:
            found += _call_in_reasoning(trial, step)
        if reason is Reason.WRONG_ARGUMENTS:
            found += [loss for call in step.calls for loss in _near_misses(trial, call)]
    return found


def is_at_token_cap(trial: Trial, step: Step) -> bool:
    """Say whether a reply used every token that it was allowed. Some servers do not give that as the reason."""
    cap = trial.stack.options.get("num_predict")
    has_used_all = bool(cap and step.reply_tokens and step.reply_tokens >= cap)
    return has_used_all or step.stop_reason == "length"


def _cut_call(trial: Trial, step: Step, reading: Parsed) -> Iterator[Loss]:
    is_broken = reading.status == "malformed" and not reading.in_reasoning
    has_only_reasoned = bool(step.thinking) and not (step.content.strip() or step.calls)
    if not (is_broken or has_only_reasoned) or step.truncated or not is_at_token_cap(trial, step):
        return
    name = name_of_token_cap(trial.setup)
    cap = trial.stack.options.get("num_predict")
    found = f"The call was cut off at the token cap: {(step.raw or step.content or reading.problem or '')[-200:]!r}."
    if not is_broken:
        found = "The reasoning used up the token cap, so no reply or call followed."
    if step.stop_reason != "length":
        found += f" The server reports a normal end, but the reply has {step.reply_tokens} tokens and {name} is {cap}."
    advice = f"Set a higher {name}."
    if cap:
        higher_cap = max(4 * cap, 256)
        advice = f"Raise the token cap: set {name} to {higher_cap} or more."
    yield Loss(Layer.RAW, "sampler", found, advice, UNWANTED_CALLS)


def _missing_text(trial: Trial, step: Step, reading: Parsed) -> Iterator[Loss]:
    """Yield a loss if the model wrote something, and the reply has neither text nor a call."""
    if step.content.strip() or step.calls or reading.status != "none" or is_at_token_cap(trial, step):
        return
    if step.thinking and step.raw is None:
        found = f"All of the reply arrived as reasoning, and none as text: {step.thinking[-200:]!r}."
        yield Loss(Layer.PARSED, "parser", found, advice_on("lost-in-reasoning", trial.setup, step))
    elif step.raw is None and (step.reply_tokens or 0) >= FEWEST_LOST_TOKENS:
        found = (
            f"The server counts {step.reply_tokens} generated tokens, and delivers no text, reasoning or call. "
            "Its parser has swallowed them, as parsers do with a call that they cannot read."
        )
        yield Loss(Layer.PARSED, "parser", found, advice_on("lost-call", trial.setup, step))


def _spoilt_by_the_parser(step: Step) -> str | None:
    """Describe a call that has a form which no model writes, and which a server's parser makes of a good one."""
    repeats_a_call = len(set(step.calls)) < len(step.calls)
    has_one_id = len(set(step.call_ids)) == 1
    if repeats_a_call and has_one_id:
        return f"The same call arrives {len(step.calls)} times, under one id."
    if step.unread_call:
        return _fault_in_arguments(step.unread_call[1])
    is_all_that_came = len(step.calls) == 1 and not (step.content or step.thinking or step.raw)
    if is_all_that_came and not step.calls[0].arguments and (step.reply_tokens or 0) > MOST_TOKENS_OF_A_BARE_CALL:
        return f"The call has no arguments, though {step.reply_tokens} tokens were generated."
    return None


def _fault_in_arguments(text: str) -> str | None:
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder().raw_decode(text)
        if isinstance(value, str) and isinstance(json.loads(value), dict):
            return f"The arguments are encoded as JSON twice: {text[:200]!r}."
        if isinstance(value, dict) and text[end:].lstrip().startswith("{"):
            return f"The arguments are several objects run together: {text[:200]!r}."
    return None


def _call_in_reasoning(trial: Trial, step: Step) -> Iterator[Loss]:
    if step.content and parse_calls(step.thinking, "auto", trial.case.tools).calls:
        found = f"The model's call arrived inside its reasoning, beside the text {step.content[:80]!r}."
        yield Loss(Layer.PARSED, "parser", found, advice_on("lost-in-reasoning", trial.setup, step), UNWANTED_CALLS)


def _near_misses(trial: Trial, call: Call) -> Iterator[Loss]:
    """Yield a loss for each argument whose name or value is nearly the right one."""
    properties = parameters_by_tool(trial.case.tools).get(call.name, {}).get("properties") or {}
    for name, value in call.arguments.items():
        if name not in properties:
            if meant := nearest(name, properties):
                found = f"The model named an argument {name!r}, which is nearly {meant!r}."
                advice = f"Rename that parameter to {name!r}, or let your agent accept both names."
                yield Loss(Layer.RAW, "model", found, advice, UNWANTED_CALLS)
        elif isinstance(value, str):
            right = _right_values(trial, call, name, properties[name])
            if value not in right and (meant := nearest(value, right)):
                found = f"The model gave {name} as {value!r}, which is nearly {meant!r}."
                yield Loss(Layer.RAW, "model", found, _advice_on_copying(trial.stack.options), UNWANTED_CALLS)


def _right_values(trial: Trial, call: Call, name: str, schema: Json) -> list[str]:
    """List the texts that the argument should be: an expected one that was there to copy, or those of its enum."""
    expected = [each.arguments.get(name) for each in trial.case.expect_calls if each.name == call.name]
    said = " ".join(message.content for message in trial.case.messages)
    texts = [value for value in expected if isinstance(value, str) and value in said]
    allowed = schema.get("enum", []) if isinstance(schema, dict) else []
    return texts or [value for value in allowed if isinstance(value, str)]


def _advice_on_copying(options: Json) -> str:
    advice = "The model changes the value as it copies it. Match it to the real ones before the tool runs."
    penalties = [name for name, neutral in NO_PENALTIES.items() if options.get(name, neutral) != neutral]
    if penalties:
        advice += f" First try {penalties[0]} {NO_PENALTIES[penalties[0]]}, since a penalty works against copying."
    return advice


def nearest(text: str, choices: Iterable[str]) -> str | None:
    """Return the choice that the text nearly is, or that it holds with something around it."""

    def likeness(choice: str) -> float:
        one, other = text.casefold()[:_LONGEST_COMPARED], choice.casefold()[:_LONGEST_COMPARED]
        ratio = SequenceMatcher(None, one, other, autojunk=False).ratio()
        return max(ratio, NEARLY_EQUAL) if len(other) >= 4 and other in one else ratio

    best = max(choices, key=likeness, default=None)
    if best is None or likeness(best) < NEARLY_EQUAL:
        return None
    return best
