"""What a search found, and the card that says so."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.export import escape_markdown, markdown_table
from toolcall_lab.analysis.rates import summary
from toolcall_lab.backends import kind_of
from toolcall_lab.backends.base import Ability
from toolcall_lab.fix.candidates import FIXED
from toolcall_lab.fix.search import Candidate
from toolcall_lab.prompts import go_source
from toolcall_lab.records import Setup, Stack, Wording

TITLE = "# Tool calling fix for"
GUARDED_MODEL = "my-guarded-model"
INSTALLING_GUARD = f"""In this folder:

```sh
ollama create {GUARDED_MODEL} -f guard.Modelfile
pip install langchain-core httpx jinja2
```

Copy `guard.py` and `guard.json` into your project, and use this in place of `ChatOllama(...)`:

```python
from guard import GuardedChat

model = GuardedChat.load()
```

Start Ollama with `OLLAMA_NUM_PARALLEL=3`, a cache slot for each of the guard's prompts. With fewer it reads
them again for every message, which is many times slower on a CPU."""
_INSTALLING_OFFLINE = (
    "This result was read from stored trials, with no server. To get the files to install, run `fix` again with `out` "
    "and without `offline`."
)
_COLUMNS = "^(setup|trials|score|call_pass|no_call_pass|unwanted|missed)"


@dataclass(repr=False)
class Fix:
    before: Setup
    search: pd.DataFrame  # a row for each candidate at each stage
    minutes: float  # of model time, in the search
    ran_out: bool
    after: Setup | None = None  # the winner on dev cases
    about: str = ""
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)  # held out, before and after
    earlier_winners: int = 0  # of other searches, tested on the same held-out cases
    prompt: Candidate | None = None  # the best that needs no guard, which may be the winner
    offline: bool = False  # if so, no server could say how to install the winner

    @cached_property
    def effect(self) -> pd.DataFrame:
        """The held-out difference in `score`, paired by family."""
        return compare(self.trials, "before", value="score", by="family") if self.after else pd.DataFrame()

    @property
    def found(self) -> bool:
        return self.after is not None and bool(self.effect["difference"][0] > 0)

    @property
    def proven(self) -> bool:
        return self.found and self.effect["verdict"][0] == "better"

    @property
    def stack(self) -> Stack:
        """What the winner meant on the server."""
        return self.trials["trial"].iloc[-1].stack

    @property
    def is_guarded(self) -> bool:
        return self.after is not None and self.after.guard is not None

    @property
    def is_on_ollama(self) -> bool:
        return Ability.SET_TEMPLATE in kind_of(self.before.model).abilities

    @property
    def has_modelfile(self) -> bool:
        """Only a setup that Ollama renders and parses itself can be installed there."""
        return self.is_on_ollama and self.prompt is not None and STYLES[self.prompt.stack.agent].parsed_by_server

    @property
    def installs_system(self) -> bool:
        """A Modelfile has no way to quote its own quotation marks."""
        return self.has_modelfile and '"""' not in (self.before.system or "")

    @property
    def verdict(self) -> str:
        if self.after is None:
            remedy = " The budget ran out: a larger one resumes from here." if self.ran_out else ""
            return f"No fix found. No candidate did better on the dev cases, so the held-out ones are unused.{remedy}"
        effect = self.effect.iloc[0]
        change = f"{effect['difference']:+.2f} [{effect['low']:+.2f}, {effect['high']:+.2f}]"
        opening = "Fixed." if self.proven else "Better, but not proven." if self.found else "No fix found."
        remedy = f" With p = {effect['p_value']:.2f}, that may be chance." if self.found and not self.proven else ""
        return (
            f"{opening} On {effect['n']} held-out families of cases, the winner changes the score by {change}.{remedy}"
        )

    @property
    def card(self) -> str:
        """Markdown."""
        return self._written(escape_markdown)

    def _written(self, escape: Callable[[str], str]) -> str:
        parts = [f"{TITLE} {escape(self.before.model)}", self.verdict]
        if self.after:
            scores = markdown_table(summary(self.trials).filter(regex=_COLUMNS), escape)
            parts += ["## Before and after", scores, "\n".join(f"- {escape(fact)}" for fact in self._facts())]
        if len(self.search):
            sampled = self.search[self.search["stage"] == "sampled"].drop(columns="stage")
            sampled = sampled.rename(columns={"with_call": "call_pass", "without": "no_call_pass"})
            sampled.insert(1, "won", ["yes" if about == self.about else "" for about in sampled["about"]])
            cut = " The budget cut it short." if self.ran_out else ""
            parts += [
                "## Why it was chosen" if self.found else "## What was tried",
                f"{len(set(self.search['candidate']) - {'before'})} candidates were tried on dev "
                f"cases, in {self.minutes:.1f} minutes of model time.{cut} Two rounds on the decision to call "
                "left the prompts' finalists, and the best score in whole conversations won. The names of sentences "
                "and examples are those of the kit's `fix/space.yaml`.",
                markdown_table(sampled, escape) if len(sampled) else "",
            ]
        if self.found:
            parts += ["## Install", self._installing()]
        return "\n\n".join(part.strip() for part in parts if part) + "\n"

    def _facts(self) -> list[str]:
        assert self.after
        wording = self.after.wording
        old = self.trials["trial"].iloc[0].stack
        changed = [
            f"{name} {old.options.get(name, 'unset')} to {value}"
            for name, value in self.stack.options.items()
            if old.options.get(name) != value and name != "stop"
        ]
        origin = (
            "written by toolcall-lab in this model's special tokens"
            if self.stack.template == FIXED
            else self.stack.template
        )
        facts = [
            f"Held-out cases of {self.trials['suite'][0]}, one conversation each, with 95% intervals.",
            f"Before: template {old.template or 'hidden'}, wording {old.wording or 'as in the template'}.",
            f"After: template {origin or 'hidden'}; {self.about}.",
            *([f"Its instruction: {wording.instruction}"] if isinstance(wording, Wording) else []),
            f"Options changed: {', '.join(changed) or 'none'}. Token cap in the test: {old.options['num_predict']}.",
            f"Server: {old.server}. Weights: {old.quantization} {old.weights[:12]}.",
        ]
        if self.before.system:
            is_installed = self.found and self.installs_system and not self.is_guarded
            kept = "The Modelfile's SYSTEM holds it." if is_installed else "Keep sending it."
            facts.append(f"Your system prompt was sent, as it is, both before and after. {kept}")
        if self.earlier_winners:
            facts.append(
                f"These cases are no longer unseen. Other winners that were tested on them: {self.earlier_winners}."
            )
        return facts

    def _installing(self) -> str:
        if self.offline:
            return _INSTALLING_OFFLINE
        if not self.is_guarded:
            return self._installing_prompt()
        parts = [INSTALLING_GUARD if self.is_on_ollama else "", "In the kit: `--guard guard.json`."]
        if self.prompt:
            lead = f"If you can change only the model, the best prompt scored {self.prompt.score:.2f} on dev cases."
            parts.append(f"{lead} It was not tested on held-out ones. {self._installing_prompt()}")
        return "\n\n".join(filter(None, parts))

    def _installing_prompt(self) -> str:
        if not self.has_modelfile:
            return "End the system message with the instruction in `fixed.yaml`, and use its options and examples."
        steps = "In this folder: `ollama create my-fixed-model -f Modelfile`. In the kit: `--wording fixed.yaml`."
        if self.prompt and go_source.SLOT.search(getattr(self.prompt.setup.template, "source", "")):
            return steps
        return f"{steps} If your agent sends a system prompt, that replaces SYSTEM, so end it with the instruction."

    def __repr__(self) -> str:
        return self._written(str)

    def _repr_markdown_(self) -> str:
        return self.card.replace("\n## ", "\n#### ").replace("# ", "### ", 1)
