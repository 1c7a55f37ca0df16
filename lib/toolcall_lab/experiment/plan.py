"""A plan of comparisons, written down as data before any of them runs. docs/plan.md describes the file."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.trial_table import of_outcomes
from toolcall_lab.cases.built_in import built_in
from toolcall_lab.cases.sources import bfcl_sample
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.lint.repair import repair_template
from toolcall_lab.prompts import catalog
from toolcall_lab.records import Json, Kind, Record, Setup, Template
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings

OPENING = {"max_steps": 1, "options": {"num_predict": 8}}  # enough to show whether a reply begins a call
_MEASURES = {  # a heading, and the verdicts for higher and for lower
    "passes": ("Whole conversations that pass", ("better", "worse")),
    "score": ("Score", ("better", "worse")),
    "decides rightly": ("First decisions that are right", ("better", "worse")),
    "calls": ("First decisions to call", ("more", "fewer")),
}
_COLUMNS = [
    *("setup", "panel", "difference", "low", "high", "p_value", "verdict", "rate", "baseline_rate", "n", "unit"),
    *("note", "factor", "model", "arm", "against", "measure", "evidence", "cases", "planned", "primary", "looks"),
]


class Comparison(Record):
    factor: str
    arms: tuple[str, ...]  # each a change, or several joined by " + "
    evidence: Literal["probe", "opening", "conversation"]
    cases: str
    against: str = "baseline"
    measure: Literal["passes", "score"] = "passes"  # of conversations
    models: tuple[str, ...] = ()
    primary: bool = False
    first: str = ""  # the cases that it had, if it was enlarged after its result was seen
    retired: tuple[str, ...] = ()  # arms whose stored trials are read, but which the kit cannot run

    @property
    def runnable(self) -> "Comparison":
        return self.model_copy(update={"arms": tuple(arm for arm in self.arms if arm not in self.retired)})

    @property
    def looks(self) -> list["Comparison"]:
        return [self.model_copy(update={"cases": self.first, "first": ""}), self] if self.first else [self]


class Run(NamedTuple):
    kind: Kind
    setup: Setup
    suite: Suite
    repeats: int = 1


class Plan:
    SHOWN = (  # of `effects`, in a write-up
        *("model", "arm", "against", "measure", "baseline_rate", "rate"),
        *("difference", "low", "high", "verdict", "n", "cases"),
    )

    def __init__(self, path: Path, place: RunSettings) -> None:
        self.place, self._data = place, parse_yaml(read_text(path), path)
        self._measured: dict[tuple[str, Comparison], pd.DataFrame] = {}
        self.comparisons = [
            (model, comparison)
            for comparison in map(Comparison.model_validate, self._data["comparisons"])
            for model in comparison.models or self._data["models"]
        ]

    @property
    def about(self) -> str:
        """The models' full names, for a caption."""
        return ", ".join(entry.get("name", model) for model, entry in self._data["models"].items())

    @cached_property
    def _dev(self) -> list[Suite]:
        return [built_in("agents:dev"), built_in("everyday:dev")]

    def tool_sets(self, name: str) -> list[Suite]:
        """The cases of that name, apart by the tools that they offer."""
        chosen = self._data["cases"][name]
        suites = [
            bfcl_sample(f"bfcl:{kind}", size, self.place.store if self.place.offline else None)
            for kind, size in chosen.get("bfcl", {}).items()
        ]
        if chosen.get("sealed"):
            sealed = built_in("agents:test")
            suites += [sealed.having(cases) for _, cases in groupby(sealed, key=lambda case: case.tool_names)]
        for tool in chosen.get("tool_sets", ()):
            dev = next(suite for suite in self._dev if any(tool in case.tool_names for case in suite))
            wanted = (case for case in dev if chosen.get("needs_call") in (None, case.needs_call))
            suite = dev.having(case for case in wanted if tool in case.tool_names)
            suites.append(suite.one_per_family() if chosen.get("one_per_family") else suite)
        return suites

    def setup(self, model: str, arm: str, last: Json | None = None) -> Setup:
        entry = self._data["models"][model]
        named = [name for name in arm.split(" + ") if name != "baseline"]
        factors: Json = {"options": self._data["options"]}
        for change in [entry["baseline"], *(self._data["changes"][name] for name in named), last or {}]:
            factors |= change | {"options": factors["options"] | change.get("options", {})}
        weights = entry["weights"] + factors.pop("level")
        if factors["template"] in ("published", "repaired"):
            factors["template"] = self._own_template(weights.rpartition(":")[0], factors["template"] == "repaired")
        if edit := factors.pop("edit", None):
            template = catalog.template(factors["template"])
            factors["template"] = template.edit(*edit[model], name=f"{template.name}, edited")
        return Setup(weights, **factors, label=f"{model}, {arm}")

    def _own_template(self, repo: str, repaired: bool) -> Template:
        """As the trials have it, so that reading them needs no download."""
        if stored := self._stored_templates.get(name := f"{repo} (repaired)" if repaired else repo):
            return stored
        return self._stored_templates.setdefault(name, repair_template(repo) if repaired else catalog.template(repo))

    @cached_property
    def _stored_templates(self) -> dict[str, Template]:
        templates = (trial.setup.template for trial in self.place.store)
        return {template.name: template for template in templates if isinstance(template, Template)}

    def runs(self, model: str, comparison: Comparison) -> Iterator[Run]:
        kind: Kind = "sample" if comparison.evidence == "conversation" else comparison.evidence
        for suite in self.tool_sets(comparison.cases):
            for arm in (comparison.against, *comparison.arms):
                yield Run(kind, self.setup(model, arm, OPENING if comparison.evidence == "opening" else None), suite)

    def four_questions(self) -> Iterator[Run]:
        entry = self._data["four_questions"]
        for model, arms in entry["arms"].items():
            for arm in arms:
                setup = self.setup(model, arm, {"options": entry["options"]})
                yield Run("sample", setup, built_in("classic"), entry["repeats"])

    def trials(self, runs: Iterable[Run]) -> pd.DataFrame:
        runs = list(runs)
        outcomes = [outcome for run in runs for outcome in Runner(self.place).run(*run, quiet=True)]
        return of_outcomes(outcomes, runs[0].kind)

    def measured(self, model: str, comparison: Comparison) -> pd.DataFrame:
        """Its trials, with a column for each of its measures."""
        if (model, comparison) not in self._measured:
            self._measured[model, comparison] = self.trials(self.runs(model, comparison))
        trials = self._measured[model, comparison]
        if comparison.evidence == "conversation":
            return trials.assign(passes=trials["passed"])
        # Before the sampler, a probe shows how near a decision was, and greedy decoding only how it fell.
        calls = trials["p_model" if comparison.evidence == "probe" else "attempted"].astype(float)
        return trials.assign(**{"decides rightly": calls.where(trials["needs_call"], 1 - calls), "calls": calls})

    def _chosen(self, chosen: Json) -> list[tuple[str, Comparison]]:
        return [pair for pair in self.comparisons if all(getattr(pair[1], key) == chosen[key] for key in chosen)]

    def _last_look(self, model: str, comparison: Comparison) -> tuple[Comparison, pd.DataFrame | None]:
        """Offline, the last whose trials are all there: part of an enlargement would be a look that nobody planned."""
        for look in reversed(comparison.looks):
            try:
                return look, self.measured(model, look)
            except LabError:
                if not self.place.offline:
                    raise
        return comparison, None

    def arms(self, **chosen: object) -> pd.DataFrame:
        """The trials of the comparisons whose fields have these values, each once. `panel` names the model."""
        found = [(pair[0], self._last_look(*pair)[1]) for pair in self._chosen(chosen)]
        tables = [trials.assign(panel=model) for model, trials in found if trials is not None]
        return pd.concat(tables).drop_duplicates(["setup", "case"], ignore_index=True)

    def effects(self, **chosen: object) -> pd.DataFrame:
        """A row for each planned arm and measure of those comparisons, run or not, ready for `plot_effects`."""
        tables = []
        for model, planned in self._chosen(chosen):
            comparison, trials = self._last_look(model, planned)
            is_whole = comparison.evidence == "conversation"
            for measure in [comparison.measure] if is_whole else ["decides rightly", "calls"]:
                heading, verdicts = _MEASURES[measure]
                table = pd.DataFrame({"verdict": ["not run"] * len(comparison.arms)})
                if trials is not None:
                    against, alpha = f"{model}, {comparison.against}", 0.05 / len(comparison.looks)
                    table = compare(trials, against, value=measure, by="family", alpha=alpha, verdicts=verdicts)
                versus = "" if comparison.against == "baseline" else f" against {comparison.against}"
                names = {"setup": [f"{model}, {arm}{versus}" for arm in comparison.arms], "arm": comparison.arms}
                about = comparison.model_dump(include={"factor", "against", "evidence", "cases", "primary"})
                about |= {"planned": planned.cases, "looks": len(comparison.looks)}
                tables.append(table.assign(**names, model=model, measure=measure, panel=heading, **about))
        effects = pd.concat(tables).reindex(columns=_COLUMNS).astype({"n": "Int64"})
        order = [*self._data["models"], *_MEASURES]
        return effects.sort_values(["model", "measure"], key=lambda names: names.map(order.index), ignore_index=True)
