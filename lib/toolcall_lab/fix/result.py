"""What `fix` found: how each candidate did on the dev cases, and how the winner did on the held-out ones."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.rates import summary
from toolcall_lab.cases.suite import Suite
from toolcall_lab.fix.candidates import Candidate
from toolcall_lab.fix.card import card_of
from toolcall_lab.records import Setup


@dataclass(repr=False)
class Fix:
    """The result of `fix`. The score is the harmonic mean of the pass rates on cases with a call and without."""

    before: Setup
    dev_trials: pd.DataFrame  # of every candidate, with "before" first
    held_out: Suite
    left_out: list[str]  # a sentence for each candidate that could not run
    trials: pd.DataFrame = field(default_factory=pd.DataFrame)  # on the held-out cases, before and after
    earlier_winners: int = 0  # of other runs, tested on the same held-out cases
    installable: list[str] = field(default_factory=list)  # the names of the files that were written to install it

    @cached_property
    def search(self) -> pd.DataFrame:
        """A summary of the dev cases, with a row for each candidate."""
        return summary(self.dev_trials)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Every setup that ran on the dev cases, from the smallest change to the largest."""
        first_trials = self.dev_trials.drop_duplicates("setup")["trial"]
        scores = self.search.set_index("setup")["score"]
        return [Candidate(trial.setup, trial.stack, scores[trial.setup.label]) for trial in first_trials]

    @property
    def winner(self) -> Candidate | None:
        """The best candidate on the dev cases, if it beat "before"."""
        return self._best_of(self.candidates)

    @property
    def prompt(self) -> Candidate | None:
        """The best candidate that needs no guard, if it beat "before". It may be the winner."""
        return self._best_of([candidate for candidate in self.candidates if candidate.setup.guard is None])

    @property
    def best_guard(self) -> Candidate | None:
        """The best candidate with a guard, if one ran."""
        guarded = [candidate for candidate in self.candidates if candidate.setup.guard is not None]
        return max(guarded, key=lambda candidate: candidate.score, default=None)

    def _best_of(self, candidates: list[Candidate]) -> Candidate | None:
        """A tie goes to the earlier candidate. One with too few judged trials to have a score never wins."""
        better = [candidate for candidate in candidates if candidate.score > self.candidates[0].score]
        return max(better, key=lambda candidate: candidate.score, default=None)

    @property
    def after(self) -> Setup | None:
        """The winner's setup, labelled "after"."""
        return self.winner.setup.but(label="after") if self.winner else None

    @property
    def is_guarded(self) -> bool:
        return self.winner is not None and self.winner.setup.guard is not None

    @cached_property
    def effect(self) -> pd.DataFrame:
        """The held-out difference in score, paired by family. It is empty if there is no winner."""
        if self.winner is None:
            return pd.DataFrame()
        return compare(self.trials, "before", value="score", by="family")

    @property
    def found(self) -> bool:
        """Whether the winner also scored higher on the held-out cases."""
        return self.winner is not None and bool(self.effect["difference"][0] > 0)

    @property
    def proven(self) -> bool:
        """Whether the held-out gain is too large to be chance."""
        return self.found and self.effect["verdict"][0] == "better"

    @property
    def verdict(self) -> str:
        """The outcome, in a few sentences."""
        if pd.isna(self.candidates[0].score):
            return "No fix found. Too few trials of the model as it is could be judged, so it has no score to beat."
        if self.winner is None:
            return "No fix found. No candidate did better on the dev cases, so the held-out ones are unused."
        effect = self.effect.iloc[0]
        if not effect["n"]:
            return (
                "No fix found. Too few held-out trials could be judged to compare the winner with the model as it is."
            )
        change = (
            f"On {effect['n']} held-out families of cases, the winner changes the score by "
            f"{effect['difference']:+.2f} [{effect['low']:+.2f}, {effect['high']:+.2f}]."
        )
        if self.proven:
            return f"Fixed. {change}"
        if self.found:
            return f"Better, but not proven. {change} With p = {effect['p_value']:.2f}, that may be chance."
        return f"No fix found. {change}"

    @property
    def card(self) -> str:
        """The verdict, its evidence and the steps to install the fix, in Markdown."""
        return card_of(self)

    def __repr__(self) -> str:
        return card_of(self, escape=str)

    def _repr_markdown_(self) -> str:
        # The headings are lowered, to fit under those of a notebook.
        return self.card.replace("\n## ", "\n#### ").replace("# ", "### ", 1)
