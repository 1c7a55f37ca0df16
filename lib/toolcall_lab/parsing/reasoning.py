"""Keep a step's reasoning apart from its reply, whoever opened it: the prompt, the model or the server's parser."""

import re
from collections.abc import Iterable

from toolcall_lab.families.family import THINKERS
from toolcall_lab.parsing.calls import Parsed, find_attempt
from toolcall_lab.parsing.pieces import after_lone_closer
from toolcall_lab.parsing.scan import FRAME, REASONING_TAG, Scan
from toolcall_lab.records import CallFormat, Json, Step, Trial

_TAGS = {tags.opens: tags.closes for tags in THINKERS}


def split_reasoning(text: str) -> tuple[str, str] | None:
    """The reasoning and all the rest, or None if the text has no sign of reasoning."""
    pieces = list(Scan(text, "auto", None))
    start = after_lone_closer(pieces)
    spans = zip([0, *(piece.end for piece in pieces)], pieces, strict=False)
    thoughts, rest = [text[: pieces[start - 2].end]] if start else [], []
    for begins, piece in list(spans)[start:]:
        if piece.kind == "reasoning":
            thoughts.append(piece.text)
        else:
            rest.append(re.sub(FRAME, "", piece.text) if piece.kind == "prose" else text[begins : piece.end])
    if not thoughts and not re.match(FRAME, text):
        return None
    reply = "".join(rest).strip()
    for opens, closes in (tags.reply for tags in THINKERS if tags.reply and reply.startswith(tags.reply[0])):
        reply = reply.removeprefix(opens).replace(closes, "", 1).strip()
    return "\n".join(re.sub(REASONING_TAG, "", thought).strip() for thought in thoughts).strip(), reply


def _opener(prompt: str | None) -> str:
    return next(filter((prompt or "").rstrip().endswith, _TAGS), "")


def opens_in_reasoning(prompt: str | None) -> bool:
    """Whether the prompt has opened the reasoning, so that the first token is no decision."""
    return bool(_opener(prompt))


def _without_stray_closers(text: str, step: Step) -> str:
    """Once the prompt has closed the reasoning, a lone closing tag ends nothing."""
    for opens, closes in _TAGS.items():
        if (step.prompt or "").rstrip().endswith(closes) and not step.thinking and opens not in text:
            text = text.replace(closes, "")
    return text


def apart_from_reasoning(step: Step) -> Step:
    """The step with any reasoning that is still in `content` moved to `thinking`. Twice is the same as once."""
    step = step.model_copy(update={"content": _without_stray_closers(step.content, step)})
    opener = "" if step.thinking else _opener(step.prompt)
    if opener and _TAGS[opener] not in step.content:
        # Either the reasoning never ended, or it was empty and a parser has taken its closing tag.
        never_ended = step.stop_reason != "stop" if step.raw is None else _TAGS[opener] not in step.raw
        opener *= never_ended
    # The server's thinking stands in for the tags, so that a wrapper around the reply is still recognised.
    if not (parts := split_reasoning((opener or "<think></think>" * bool(step.thinking)) + step.content)):
        return step
    thinking = "\n".join(filter(None, [step.thinking, parts[0]]))
    return step.model_copy(update={"thinking": thinking, "content": parts[1]})


def answer_of(trial: Trial) -> str:
    """A stored step may still have its reasoning in the content."""
    return apart_from_reasoning(trial.steps[-1]).answer if trial.steps else ""


def only_reasoned(step: Step) -> bool:
    """Whether the step was cut off before anything but reasoning was written."""
    if step.stop_reason == "stop" or step.calls:
        return False
    thought, reply = split_reasoning(_whole_text(step)) or ("", "")
    return bool(thought) and not reply


def attempt_in(step: Step, preferred: CallFormat | None, tools: Iterable[Json]) -> Parsed:
    """What the model wrote in this step. A draft in reasoning that was cut off is no attempt yet."""
    parsed = find_attempt(_whole_text(step), preferred, tools)
    return Parsed(status="none") if parsed.in_reasoning and step.stop_reason != "stop" else parsed


def _whole_text(step: Step) -> str:
    """All that was generated, with tags around the reasoning even if the prompt or the server had them."""
    thought = step.thinking.strip()
    if step.raw is None or (thought and step.raw.strip() == step.content.strip()):
        step = apart_from_reasoning(step)
        return f"<think>{step.thinking}</think>" * bool(step.thinking) + step.content
    before, found, after = step.raw.partition(thought) if thought else ("", "", "")
    if found and len(before.split()) <= 1:  # at most the opening tag, or what is left of it
        return f"<think>{thought}</think>{after}"
    # Text rebuilt from tokens may differ from the server's in a character.
    is_all_thought = thought and not (step.content or step.calls or split_reasoning(step.raw))
    opener = _opener(step.prompt)
    has_lost_its_closer = thought and opener and _TAGS[opener] not in step.raw
    raw = _without_stray_closers(step.raw, step)
    return ("<think>" if is_all_thought else "" if has_lost_its_closer else opener) + raw
