"""Search for a better setup on dev cases, and test the one winner on held-out ones. See docs/fix.md."""

import json
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from tqdm.auto import tqdm

from toolcall_lab.agent.styles.guarded import DEFAULT, Guarded, chance_of_a_request, settings_of, stated_settings
from toolcall_lab.analysis.rates import harmonic_mean
from toolcall_lab.cases.judge import judge
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.fix import guard_fitting
from toolcall_lab.fix.candidates import Recipe, Space
from toolcall_lab.records import Case, Json, Kind, Setup, Stack, Trial, digest
from toolcall_lab.trials import probe
from toolcall_lab.trials.runner import Runner

MAX_SCREENED, MAX_CONFIRMED, MAX_HELD_OUT = 90, 30, 200
# For each round: its share of the screening cases, the share of the remaining budget that may be gone by its end, and
# how many recipes it keeps. Never just one: the probe cannot tell an answer from a refusal, so its favourite may lose.
ROUNDS = [(1 / 3, 0.29, 3), (2 / 3, 0.43, 2)]
GUARD_SHARE = 0.4  # of the budget, after which no further form of the guard is begun
BATCH = 10  # cases between looks at the budget


def split(suite: Suite) -> tuple[Suite, Suite]:
    """Dev and held-out cases: as the suite marks them, or else half of the families of each kind."""
    cases = [case for case in suite if not case.control]
    marks = {case.split for case in cases}
    if marks == {"dev", "test"}:
        held_out = {_family(case) for case in cases if case.split == "test"}
        if shared := held_out & {_family(case) for case in cases if case.split == "dev"}:
            raise LabError(f"The family {min(shared)!r} has both dev and test cases, so its test ones are not unseen.")
    elif marks - {"dev", ""}:
        raise LabError(
            f"The cases of {suite.name} have the splits {sorted(marks)}. Mark each dev or test, with some of both: "
            "test cases are never searched."
        )
    else:
        needs_call = {_family(case): case.needs_call for case in cases}
        shuffled = sorted(needs_call, key=digest)
        held_out = {name for kind in (True, False) for name in [n for n in shuffled if needs_call[n] == kind][1::2]}
    dev, test = ([case for case in cases if (_family(case) in held_out) == choice] for choice in (False, True))
    if any(len({case.needs_call for case in part}) < 2 for part in (dev, test)):
        raise LabError(
            f"{suite.name} is too small to tune on one part and test on another. Each part needs cases with a call "
            "and without: at least two families of each kind in all, and ten for a clear result."
        )
    return suite.having(dev), _stratified(suite.having(test), MAX_HELD_OUT)


def _family(case: Case) -> str:
    return case.family or case.prompt


def _stratified(suite: Suite, size: int) -> Suite:
    """A seeded sample in which the two kinds of case take turns, since the score needs both."""
    shuffled = sorted(suite, key=lambda case: digest([0, case.id]))
    kinds = [[case for case in shuffled if case.needs_call == choice] for choice in (True, False)]
    drawn = set([case.id for pair in zip_longest(*kinds) for case in pair if case][:size])
    return suite.having(case for case in suite if case.id in drawn)


def _one_per_family_and_kind(suite: Suite) -> Suite:
    apart = (case.model_copy(update={"family": f"{case.family or case.id} {case.needs_call}"}) for case in suite)
    drawn = {case.id for case in suite.having(apart).one_per_family()}
    return suite.having(case for case in suite if case.id in drawn)


def _chance_of_right(trial: Trial) -> float:
    """The model's own probability breaks the many ties of a greedy decision."""
    reading = probe.read(trial)
    return (reading.p_right + (reading.p_model if trial.case.needs_call else 1 - reading.p_model)) / 2


def _rates(cases: Sequence[Case], values: Iterable[float]) -> tuple[float, float]:
    """The means where a call is needed, and where none is."""
    pairs = list(zip(cases, values, strict=True))
    calls, others = ([value for case, value in pairs if case.needs_call == choice] for choice in (True, False))
    return fmean(calls or [1]), fmean(others or [1])


def _in_screening_order(suite: Suite) -> list[Case]:
    """By tool set, since each new one costs a long prompt. Within it, calls and no calls take turns."""
    groups: dict[str, tuple[list[Case], list[Case]]] = defaultdict(lambda: ([], []))
    for case in sorted(suite, key=lambda case: digest(case.id)):
        groups[json.dumps(case.tools)][case.needs_call].append(case)
    return [case for tools in sorted(groups) for pair in zip_longest(*groups[tools]) for case in pair if case]


class Candidate(NamedTuple):
    setup: Setup
    about: str
    score: float
    trials: list[Trial]  # the conversations on dev cases that it is of

    @property
    def stack(self) -> Stack:
        return self.trials[0].stack


class _OutOfTime(Exception):
    pass


@dataclass
class Search:
    """The budget counts the model's seconds, stored or new, so a resumed search takes the same path."""

    runner: Runner
    space: Space
    dev: Suite
    seconds: float
    bar: tqdm
    rows: list[Json] = field(default_factory=list)
    spent: float = 0
    ran_out: bool = False
    _charged: set[str] = field(default_factory=set, init=False)
    _last_cost: float = field(default=0, init=False)

    def best(self, guarded: Setup | None) -> tuple[Candidate | None, Candidate | None]:
        """The winner, and the best that needs no guard. Either is None unless it beats "before" in conversations."""
        guards = self._fit(guarded) if guarded else []
        prompts: dict[Recipe, Candidate] = {}
        to_beat = math.inf

        def confirm(recipe: Recipe) -> None:
            prompts[recipe] = self._confirm(self.space.setup(recipe), recipe.about)

        try:
            finalists = None if guards else self._screen(self.space.recipes())
            to_beat = self._confirm(self.space.before, "as it was").score
            for recipe in finalists or self._screen(self.space.recipes()):
                confirm(recipe)
            # The probe sees neither a penalty nor what follows a result, so those are varied here.
            for change in self.space.refinements() if prompts else []:
                confirm(max(prompts, key=lambda recipe: prompts[recipe].score)._replace(**change))
        except _OutOfTime:
            self.ran_out = True

        def leader(candidates: Iterable[Candidate]) -> Candidate | None:
            return max((each for each in candidates if each.score > to_beat), key=lambda each: each.score, default=None)

        return leader([*prompts.values(), *guards]), leader(prompts.values())  # a tie goes to the simpler fix

    def _fit(self, guarded: Setup) -> list[Candidate]:
        """The guard as given, and then with a threshold and kinds of argument from the dev cases."""
        candidates: list[Candidate] = []
        try:
            candidates.append(self._confirm(guarded, "the guard", GUARD_SHARE))
            served, given = self.runner.inspect(guarded.model), guarded.guard or DEFAULT
            start = Guarded(guarded, served).settings if served else settings_of(given, self.space.family)
            outcomes = [
                guard_fitting.Outcome(chance_of_a_request(trial), trial.case.needs_call, judge(trial).attempted)
                for trial in candidates[0].trials
            ]
            fitted = {
                "arguments": guard_fitting.argument_kinds(self.dev.cases) | start.arguments,
                "threshold": guard_fitting.threshold(outcomes, start.threshold),
            }
            if changes := {name: value for name, value in fitted.items() if value != getattr(start, name)}:
                setup = guarded.but(guard=stated_settings(given) | changes, label="fitted guard")
                candidates.append(self._confirm(setup, f"the guard, with fitted {' and '.join(changes)}", GUARD_SHARE))
        except _OutOfTime:
            self.ran_out = True
        except LabError as error:  # a server may refuse what the guard asks, and the prompt can still be searched
            if not self.runner.settings.offline:
                warnings.warn(f"The guard is left out: {error}", stacklevel=2)
        return candidates

    def _confirm(self, setup: Setup, about: str, deadline: float = 1) -> Candidate:
        cases = _in_screening_order(_stratified(_one_per_family_and_kind(self.dev), MAX_CONFIRMED))
        self.bar.set_description_str(f"Conversations: {textwrap.shorten(about, 40, placeholder='...')}")
        began = self.spent  # one that would not end in time is not begun
        trials = self._run("sample", setup, cases, min(deadline, 1 - self._last_cost / self.seconds))
        rates = _rates(cases, [verdict.reason is None and not verdict.unjudged for verdict in map(judge, trials)])
        self._last_cost = (self.spent - began) * (setup.guard is None)
        self._note("sampled", setup, about, len(cases), *rates)
        return Candidate(setup, about, harmonic_mean(*rates), trials)

    def _screen(self, recipes: list[Recipe]) -> list[Recipe]:
        cases, gone = _in_screening_order(_stratified(self.dev, MAX_SCREENED)), self.spent / self.seconds
        for number, (share, part, kept) in enumerate(ROUNDS, 1):
            deadline = gone + part * (1 - gone)
            seen = cases[: max(math.ceil(share * len(cases)), min(BATCH, len(cases)))]
            scores: dict[Recipe, float] = {}
            try:
                for place, recipe in enumerate(recipes, 1):
                    self.bar.set_description_str(f"Round {number}: recipe {place} of {len(recipes)}")
                    rates = self._decisions(setup := self.space.setup(recipe), seen, deadline)
                    scores[recipe] = harmonic_mean(*rates)
                    self._note(f"round {number}", setup, recipe.about, len(seen), *rates)
            except _OutOfTime:
                self.ran_out = True
            # Those that time did not reach keep their places behind the others.
            recipes = sorted(recipes, key=lambda recipe: -scores.get(recipe, -1))[:kept]
        return recipes

    def _decisions(self, setup: Setup, cases: list[Case], deadline: float) -> tuple[float, float]:
        """How often it decides rightly where a call is needed, and where none is."""
        if self.space.can_probe:
            right = list(map(_chance_of_right, self._run("probe", setup, cases, deadline)))
            if fmean(map(math.isnan, right)) <= 0.5:
                return _rates(cases, [0 if math.isnan(chance) else chance for chance in right])
        trials = self._run("sample", setup, cases, deadline)
        return _rates(cases, [judge(trial).attempted == trial.case.needs_call for trial in trials])

    def _run(self, kind: Kind, setup: Setup, cases: list[Case], deadline: float) -> list[Trial]:
        trials: list[Trial] = []
        cost = 0.0
        for start in range(0, len(cases), BATCH):
            if self.spent + cost >= (1 if trials else deadline) * self.seconds:
                raise _OutOfTime
            batch = self.runner.finished(kind, setup, self.dev.having(cases[start : start + BATCH]))
            uncharged = {trial.key: trial.seconds for trial in batch if trial.key not in self._charged}
            self._charged |= uncharged.keys()
            self.spent += (cost := sum(uncharged.values()))
            self.bar.update(min(self.spent, self.seconds) - self.bar.n)
            trials += batch
        return trials

    def _note(self, stage: str, setup: Setup, about: str, cases: int, calls: float, no_calls: float) -> None:
        rates = {"with_call": calls, "without": no_calls, "score": harmonic_mean(calls, no_calls)}
        self.rows.append({"stage": stage, "candidate": setup.label, "cases": cases, **rates, "about": about})
