"""The card: a page of Markdown that says what `fix` found, on what evidence, and how to install it."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import pandas as pd

from toolcall_lab.analysis.export import escape_markdown, markdown_table
from toolcall_lab.analysis.rates import summary, unjudged
from toolcall_lab.fix.candidates import Candidate
from toolcall_lab.fix.modelfile import can_quote

if TYPE_CHECKING:
    from toolcall_lab.fix.result import Fix

Escape = Callable[[str], str]

_TITLE = "# Tool calling fix for"
_COLUMNS = "^(setup|trials|score|call_pass|no_call_pass|unwanted|missed)"
# How to use each file that `fix` may write.
_GUARD_STEPS = {
    "guard.Modelfile": "In this folder: `ollama create my-guarded-model -f guard.Modelfile`. Have your agent use that "
    "model, which has the prompt that the kit gives this one.",
    "guard.json": """Start the proxy in this folder, with your server's address:

```sh
toolcall-lab proxy --host 127.0.0.1:11434 --guard guard.json
```

Then give an Ollama client `http://127.0.0.1:11435`, and an OpenAI client `http://127.0.0.1:11435/v1`.
In the kit: `--guard guard.json`.""",
}
_PROMPT_STEPS = {
    "Modelfile": "In this folder: `ollama create my-fixed-model -f Modelfile`. A system prompt that your agent sends "
    "replaces the Modelfile's SYSTEM. If the instruction is in SYSTEM, end your prompt with it.",
    "fixed.yaml": "In the kit: `--wording fixed.yaml`. Where no Modelfile is used, end the system message with the "
    "instruction in that file, and use its options and examples.",
    "fixed.gotmpl": "`fixed.gotmpl` is the template. In the kit: `--template fixed.gotmpl`.",
    "fixed.jinja": "`fixed.jinja` is the template. In the kit: `--template fixed.jinja`. It was measured as the kit "
    "renders and parses it, and Ollama cannot install it.",
}
_NOTHING_TO_INSTALL = "To get the files to install, run `fix` again with `out` and without `offline`."


def card_of(fix: "Fix", escape: Escape = escape_markdown) -> str:
    """Write the card of a result. `escape` is applied to all text that comes from a user or a model."""
    parts = [f"{_TITLE} {escape(fix.before.model)}", fix.verdict]
    if fix.winner:
        parts += ["## Before and after", _table(summary(fix.trials), escape), _bullets(_facts(fix, fix.winner), escape)]
    parts += [
        "## What was tried",
        "Each candidate held one conversation on each of the same dev cases, and the best score won.",
        _table(fix.search, escape),
        _bullets([*_worth_of_guard(fix), *fix.left_out, *unjudged(fix.dev_trials)], escape),
    ]
    if fix.found:
        parts += ["## Install", *_steps_to_install(fix)]
    return "\n\n".join(part.strip() for part in parts if part) + "\n"


def untested_guard_card(model: str, files: Collection[str]) -> str:
    """Write the card of a guard that was exported without a test."""
    note = "The guard, which has not been tested on your cases. `run --guard none guard.json` measures it."
    title = f"{_TITLE} {escape_markdown(model)}"
    parts = [title, note, "## Install", *_steps_for(files)]
    return "\n\n".join(parts) + "\n"


def _table(scores: pd.DataFrame, escape: Escape) -> str:
    return markdown_table(scores.filter(regex=_COLUMNS), escape)


def _bullets(sentences: list[str], escape: Escape) -> str:
    return "\n".join(f"- {escape(sentence)}" for sentence in sentences)


def _facts(fix: "Fix", winner: Candidate) -> list[str]:
    """List what a reader needs to know about the held-out test."""
    old = fix.candidates[0].stack
    new = winner.stack
    changed_options = [
        f"{name} {old.options.get(name, 'unset')} to {value}"
        for name, value in new.options.items()
        if old.options.get(name) != value and name != "stop"
    ]
    facts = [
        f"Held-out cases of {fix.held_out.name}, one conversation each, with 95% intervals.",
        f"The winner on the dev cases: {winner.setup.label}.",
    ]
    for when, stack in [("Before", old), ("After", new)]:
        facts.append(f"{when}: template {stack.template or 'hidden'}, wording {stack.wording or 'as in the template'}.")
    facts += [
        f"Options changed: {', '.join(changed_options) or 'none'}.",
        f"Token cap in the test: {old.options['num_predict']}.",
        f"Server: {old.server}. Weights: {old.quantization} {old.weights[:12]}.",
        *unjudged(fix.trials),
    ]
    if fix.before.system:
        is_installed = "Modelfile" in fix.installable and can_quote(fix.before.system)
        advice = "The Modelfile's SYSTEM holds it." if is_installed else "Keep sending it."
        facts.append(f"Your system prompt was sent, as it is, both before and after. {advice}")
    if fix.earlier_winners:
        facts.append(
            f"These cases are no longer unseen. Other winners that were tested on them: {fix.earlier_winners}."
        )
    return facts


def _steps_to_install(fix: "Fix") -> list[str]:
    if not fix.installable:
        return [_NOTHING_TO_INSTALL]
    steps = _steps_for(fix.installable)
    if fix.is_guarded and fix.prompt:
        steps.insert(0, f"The guard was tested around {fix.prompt.setup.label}, so install both.")
    return steps


def _steps_for(files: Collection[str]) -> list[str]:
    return [step for name, step in (_PROMPT_STEPS | _GUARD_STEPS).items() if name in files]


def _worth_of_guard(fix: "Fix") -> list[str]:
    """Say whether the guard helped on the dev cases, if it was tried."""
    if fix.best_guard is None:
        return []
    unguarded = fix.prompt or fix.candidates[0]
    scores = f"{fix.best_guard.score:.2f}, against {unguarded.score:.2f} without it"
    sentence = f"Around {unguarded.setup.label}, the guard scored {scores}."
    if not fix.is_guarded:
        sentence += " On these cases you are better off with no guard."
    return [sentence]
