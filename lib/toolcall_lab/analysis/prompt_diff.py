"""Show the exact prompt that a model was given, or how two prompts differ."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

import pandas as pd

from toolcall_lab.agent.loop import Conversation
from toolcall_lab.analysis.selection import trial_in
from toolcall_lab.analysis.views import SPECIAL_TOKEN, View, highlighted, preformatted, with_tokens_highlighted
from toolcall_lab.errors import LabError
from toolcall_lab.records import Step, Trial

PromptSource: TypeAlias = str | Step | Trial | Conversation | pd.Series | None
_TOKEN = re.compile(rf"{SPECIAL_TOKEN}|\w+|.", re.DOTALL)  # a special token, a word, or any other character
_SHARED_BY_CHANCE = 5  # tokens: two words and their spaces
_VISIBLE = str.maketrans({" ": "·", "\n": "↵\n", "\t": "→", "\r": "␍", "\u00a0": "⍽"})


class _Passage(NamedTuple):
    """The tokens that stand at one place in the old prompt and in the new one."""

    old: list[str]
    new: list[str]


def show_prompt(prompt: PromptSource) -> View:
    """Show a prompt with its white space and special tokens visible."""
    return diff(prompt, prompt)


def diff(before: PromptSource, after: PromptSource) -> View:
    """Compare two prompts word by word, with white space visible. In plain text, changes read [-old-]{+new+}.

    A trial, a row of trials or a conversation stands for its first prompt.
    """
    text = html = ""
    for passage in _passages(_TOKEN.findall(_prompt_of(before)), _TOKEN.findall(_prompt_of(after))):
        old = "".join(passage.old).translate(_VISIBLE)
        new = "".join(passage.new).translate(_VISIBLE)
        if passage.old == passage.new:
            text += old
            html += with_tokens_highlighted(old)
            continue
        if old:
            text += f"[-{old}-]"
        if new:
            text += f"{{+{new}+}}"
        html += highlighted("removed", old) + highlighted("added", new)
    return View(text, preformatted(html.replace("·", "·<wbr>")))


def _prompt_of(source: PromptSource) -> str:
    if isinstance(source, pd.DataFrame) and len(source) == 1:
        source = source.iloc[0]
    if isinstance(source, pd.Series):
        source = trial_in(source)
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


def _passages(old: list[str], new: list[str]) -> list[_Passage]:
    """Split two prompts into passages that are in turn the same and changed."""
    # Ignoring very common tokens keeps long prompts quick, at the price of a coarser diff.
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) > 3000)
    passages: list[_Passage] = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        passages.append(_Passage(old[old_start:old_end], new[new_start:new_end]))
        if change != "equal" and len(passages) > 2:
            first, shared, last = passages[-3:]
            if _is_one_rewrite(first, shared, last):
                passages[-3:] = [_Passage(first.old + shared.old + last.old, first.new + shared.new + last.new)]
    return passages


def _is_one_rewrite(first: _Passage, shared: _Passage, last: _Passage) -> bool:
    """Tell whether two changes are one rewritten sentence, which kept a word or two by chance."""
    is_prose = any(token.isalnum() for token in first.old + last.old)
    return is_prose and len(shared.old) <= _SHARED_BY_CHANCE and "\n" not in shared.old
