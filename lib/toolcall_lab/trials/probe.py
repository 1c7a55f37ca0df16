"""The decision probe: the chance that a reply opens a call, read from the first token's log-probabilities.

It assumes that a call starts the reply, and that a first token which fits the marker (the text that opens a
call, such as `<tool_call>`) leads on to a call.
It knows temperature, top_k, top_p and min_p. It cannot know a repeat penalty, which acts on
logits that the server does not return.
"""

import math
import re
from typing import NamedTuple

from toolcall_lab.agent.styles import Style
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.options import NO_PENALTIES
from toolcall_lab.errors import LabError
from toolcall_lab.prompts.prompter import reasons
from toolcall_lab.records import Json, Step, Trial

TOP_TOKENS = 20  # the most that Ollama returns
MAX_UNRESOLVED = 0.2
_SPECIAL_TOKEN = re.compile(r"<.*?>|\[\w+\]")  # such as <|tool_call|> or [TOOL_CALLS]
_OTHER_OPENINGS = ("<", "{", "[", "```")
# The reading comes before the sampler. Greedy decoding avoids drawing an end token, which has no reading.
PROBE_OPTIONS = {"num_predict": 1, "top_logprobs": TOP_TOKENS, "temperature": 0.0, "repeat_penalty": 1.0}


class Reading(NamedTuple):
    """What one probe says. Every chance is NaN if the probe declines to read the reply, and `note` then says why."""

    p_call: float = math.nan  # at the setup's temperature, top_k, top_p and min_p
    p_model: float = math.nan  # the model's own: temperature 1, nothing cut
    p_other_syntax: float = math.nan  # a reply that opens like a call in some other syntax
    note: str = ""
    p_right: float = math.nan  # of the decision that the case needs


def check_probe_applies(style: Style) -> None:
    """Raise LabError if the first token cannot show this setup's decision."""
    if Ability.LOGPROBS not in style.backend.abilities:
        raise LabError("The probe needs a server that shows the first token's probabilities. Sample instead.")
    reasons_first = "The probe does not apply: this setup reasons before it decides."
    if style.briefing:
        raise LabError(f"{reasons_first} Sample instead.")
    if reasons(style.backend.describe(), style.stack.options, style.prompter.template):
        raise LabError(f"{reasons_first} Sample instead, or set think=false.")
    if not style.stack.marker:
        raise LabError("The probe does not apply: this template has no known call marker. Sample instead.")


def with_marker_named(step: Step, style: Style) -> Step:
    """Where control tokens print as nothing, take the likeliest for the marker: few replies open with another."""
    tokens = [token for token, _ in step.top_logprobs]
    special = _SPECIAL_TOKEN.match(style.stack.marker or "")
    if "" not in tokens or not special or special[0] in tokens:
        return step
    if not style.backend.is_unprinted(special[0]):
        return step
    named = list(step.top_logprobs)
    position = tokens.index("")
    _, logprob = named[position]
    named[position] = special[0], logprob
    return step.model_copy(update={"top_logprobs": tuple(named)})


def opens_call(text: str, marker: str) -> bool:
    """Whether the text is the start of the marker, or starts with it."""
    return bool(text) and (marker.startswith(text) or text.startswith(marker))


def stops_in_marker(opening: Trial) -> bool:
    """Whether a reply was cut off in its template's call marker, or just after it, where no parser sees a call yet."""
    text = (opening.steps[0].raw or "").strip()
    return bool(text) and (opening.stack.marker or "").startswith(text)


def read(trial: Trial) -> Reading:
    """Add up the chances of the first tokens that open a call."""
    sampler = trial.stack.options
    step = trial.steps[0]
    marker = trial.stack.marker or ""
    if not trial.case.tools:
        return Reading(note="declined: no tools are offered")
    if not step.top_logprobs:
        return Reading(note="declined: the server returned no alternatives, as when the reply is empty")
    modelled = [(token.lstrip(), math.exp(logprob)) for token, logprob in step.top_logprobs]
    sampled = _after_sampler(modelled, sampler)

    # After white space the decision is still to come, and the second token is not seen.
    if sum(p for token, p in sampled if not token) > MAX_UNRESOLVED:
        return Reading(note="declined: the reply is likely to open with white space")
    penalised = any(sampler[name] != neutral for name, neutral in NO_PENALTIES.items())
    p_call = sum(p for token, p in sampled if opens_call(token, marker))
    return Reading(
        p_call=p_call,
        p_right=p_call if trial.case.needs_call else 1 - p_call,
        p_model=sum(p for token, p in modelled if opens_call(token, marker)),
        p_other_syntax=sum(
            p for token, p in sampled if token.startswith(_OTHER_OPENINGS) and not opens_call(token, marker)
        ),
        note="the setup's penalties are not reflected" if penalised else "",
    )


def _after_sampler(tokens: list[tuple[str, float]], sampler: Json) -> list[tuple[str, float]]:
    """Each token's chance of being drawn, in llama.cpp's order: top_k, top_p, min_p, then temperature."""
    ranked = sorted(tokens, key=lambda entry: -entry[1])
    likeliest, best = ranked[0]
    if sampler["temperature"] == 0:
        return [(likeliest, 1.0)]
    whole = 1.0
    if 0 < sampler["top_k"] <= len(ranked):
        ranked = ranked[: sampler["top_k"]]
        whole = sum(chance for _, chance in ranked)
    kept = ranked[:1]
    for token, chance in ranked[1:]:
        has_top_p = sum(earlier for _, earlier in kept) >= sampler["top_p"] * whole
        if has_top_p or chance < sampler["min_p"] * best:
            break
        kept.append((token, chance))
    weighted = [(token, (chance / best) ** (1 / sampler["temperature"])) for token, chance in kept]
    total = sum(weight for _, weight in weighted)
    return [(token, weight / total) for token, weight in weighted]
