"""Transcripts, prompts and diffs to read: HTML in a notebook, plain text anywhere else."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import escape
from typing import TypeAlias

import pandas as pd

from toolcall_lab.agent.loop import Conversation
from toolcall_lab.analysis.escaping import printable
from toolcall_lab.cases.judge import Reason, judge
from toolcall_lab.cases.matching import expectation, wrong_arguments
from toolcall_lab.errors import LabError
from toolcall_lab.parsing.tokens import ENDS, MARKUP
from toolcall_lab.records import Call, Message, Step, Trial
from toolcall_lab.redaction import known_secrets, url_secrets, without

Prompted: TypeAlias = str | Step | Trial | Conversation | pd.Series | None
_SPECIAL = rf"{MARKUP}|{ENDS}|<s>"
_BY_CHANCE = 5  # tokens: two words and their spaces
_VISIBLE = str.maketrans({" ": "·", "\n": "↵\n", "\t": "→", "\r": "␍", "\u00a0": "⍽"})
# Translucent, so that they suit light and dark themes. Changes are also struck through or underlined.
_STYLES = {
    "special": "background:#8882;font-weight:bold",
    "removed": "background:#D55E0044;text-decoration:line-through",
    "added": "background:#0072B244;text-decoration:underline",
}


@dataclass(frozen=True, repr=False)
class View:
    text: str
    html: str

    def __repr__(self) -> str:
        return printable(self.text)

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{printable(self.html)}</div>'


def _block(html: str) -> str:
    return f'<pre style="white-space:pre-wrap;overflow-wrap:anywhere;margin:0;text-align:left">{html}</pre>'


def _span(kind: str, html: str) -> str:
    return f'<span style="{_STYLES[kind]}">{html}</span>' if html else ""


def _with_tokens_marked(text: str) -> str:
    parts = re.split(f"({_SPECIAL})", text)
    return "".join(_span("special", escape(part)) if index % 2 else escape(part) for index, part in enumerate(parts))


def show_prompt(prompt: Prompted) -> View:
    """A prompt with its white space and special tokens visible."""
    return diff(prompt, prompt)


def diff(before: Prompted, after: Prompted) -> View:
    """Two prompts word by word, with white space visible. In text, changes read [-old-]{+new+}.

    A trial, a row of trials or a conversation stands for its first prompt.
    """
    old, new = (re.findall(rf"{_SPECIAL}|\w+|.", _prompt_of(source), re.DOTALL) for source in (before, after))
    text = html = ""
    for change, i, j, k, m in _passages(old, new):
        gone, come = ("".join(part).translate(_VISIBLE) for part in (old[i:j], new[k:m]))
        if change == "equal":
            text, html = text + gone, html + _with_tokens_marked(gone)
        else:
            text += (f"[-{gone}-]" if gone else "") + (f"{{+{come}+}}" if come else "")
            html += _span("removed", escape(gone)) + _span("added", escape(come))
    return View(text, _block(html.replace("·", "·<wbr>")))


def _prompt_of(source: Prompted) -> str:
    if isinstance(source, pd.DataFrame) and len(source) == 1:
        source = source.iloc[0]
    if isinstance(source, pd.Series):
        source = _trial_in(source)
    if isinstance(source, Trial | Conversation):
        if not source.steps:
            raise LabError("This trial ended in an error before any prompt was sent.")
        source = source.steps[0]
    if isinstance(source, Step):
        source = source.prompt
    if source is None:
        raise LabError("This step has no prompt. An OpenAI-compatible server shows none, nor does your own agent.")
    if not isinstance(source, str):
        raise LabError(f"Give a prompt as text, or one trial such as trials.iloc[0], not a {type(source).__name__}.")
    return source


def _trial_in(row: pd.Series) -> Trial:
    if not isinstance(row.get("trial"), Trial):
        raise LabError(f"This row holds no trial: {row.get('error')}")
    return row["trial"]


def _passages(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    """As difflib's opcodes, but a word or two shared by chance does not split a rewritten sentence."""
    passages: list[tuple[str, int, int, int, int]] = []
    # Ignoring very common tokens keeps long prompts quick, at the price of a coarser diff.
    for passage in SequenceMatcher(None, old, new, autojunk=len(old) > 3000).get_opcodes():
        passages.append(passage)
        if passage[0] != "equal" and len(passages) > 2:
            (_, i, _, k, _), (_, start, end, _, _), (_, _, j, _, m) = passages[-3:]
            is_prose = any(token.isalnum() for token in old[i:start] + old[end:j])
            if is_prose and end - start <= _BY_CHANCE and "\n" not in old[start:end]:
                passages[-3:] = [("replace", i, j, k, m)]
    return passages


def transcript(source: Trial | Conversation | pd.Series, *, prompts: bool = False) -> View:
    """A trial, a row of trials or a conversation, turn by turn. `prompts` unfolds each exact prompt."""
    lines = turns(source)
    text = "\n".join(f"{who:>9}: {what}" for who, what in lines if prompts or who != "prompt")
    return View(text, f"<table>{''.join(_row(who, what, prompts) for who, what in lines)}</table>")


def turns(source: Trial | Conversation | pd.Series) -> list[tuple[str, str]]:
    """The lines of a transcript: who or what speaks, and the text."""
    if isinstance(source, pd.Series):
        source = _trial_in(source)
    if isinstance(source, Trial):
        opening: Sequence[Message] = source.setup.briefed(source.case.messages)
    elif isinstance(source, Conversation):
        opening = source.messages[: -(len(source.steps) + len(source.results))]
    else:
        raise LabError("A transcript takes one trial, such as trials.iloc[0], or a conversation.")
    lines = [line for message in opening for line in _message_lines(message)]
    for step in source.steps:
        for request in step.earlier:
            lines += _draft_lines(request) if step.guard else _step_lines(request)
        lines += [*(("guard", note) for note in step.guard), *_step_lines(step)]
    if isinstance(source, Trial):
        lines = [("trial", f"{source.setup.label}, case {source.case.id}, repeat {source.repeat}"), *lines]
        return lines + _verdict_lines(source)
    # Unlike a trial, a live conversation still holds any secret that a tool returned.
    secrets = [*known_secrets(), *url_secrets("\n".join(text for _, text in lines))]
    return [(who, without(secrets, text)) for who, text in lines]


def _verdict_lines(trial: Trial) -> list[tuple[str, str]]:
    if trial.error:
        return [("error", f"{trial.error} (not scored)")]
    if trial.kind != "sample":
        return []
    verdict = judge(trial)
    if verdict.unjudged:
        return [("expected", expectation(trial.case)), ("verdict", f"not judged: {verdict.unjudged}")]
    if verdict.reason is None:
        return [("verdict", "passed")]
    lines = [("expected", expectation(trial.case))]
    if verdict.reason in (Reason.WRONG_ARGUMENTS, Reason.ARGUMENT_TYPE):
        lines += [("argument", sentence) for sentence in wrong_arguments(trial)]
    return [*lines, ("verdict", f"failed: {verdict.reason}")]


def _row(who: str, what: str, unfolded: bool) -> str:
    body = _block(_with_tokens_marked(what))
    if who == "prompt":
        summary = f"<summary>{len(what):,} characters</summary>"
        body = f"<details{' open' if unfolded else ''}>{summary}{show_prompt(what).html}</details>"
    return f'<tr><th style="vertical-align:top">{who}</th><td style="text-align:left;max-width:none">{body}</td></tr>'


def _call_line(call: Call) -> tuple[str, str]:
    return "call", f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"


def _message_lines(message: Message) -> list[tuple[str, str]]:
    return ([(message.role, message.content)] if message.content else []) + list(map(_call_line, message.calls))


def _draft_lines(request: Step) -> list[tuple[str, str]]:
    """What the model wrote for the guard, which neither the user nor a tool saw. A probe's one token says nothing."""
    written = "\n".join(filter(None, [request.content, *(_call_line(call)[1] for call in request.calls)]))
    return [("draft", written)] if written and (request.reply_tokens or 3) > 2 else []


def _step_lines(step: Step) -> list[tuple[str, str]]:
    optional = {
        "prompt": step.prompt,
        "thinking": step.thinking,
        "raw text": step.raw if (step.raw or "").strip() != step.content.strip() else None,
        "assistant": step.content or (None if step.calls else "(nothing)"),
        "malformed": step.malformed,
    }
    flags = ["the prompt was truncated to fit the context window"] if step.truncated else []
    flags += [f"the reply is unfinished ({step.stop_reason})"] if step.stop_reason != "stop" else []
    return [
        *((who, what) for who, what in optional.items() if what),
        *map(_call_line, step.calls),
        *(("tool", result.content) for result in step.results),
        *(("flag", flag) for flag in flags),
    ]
