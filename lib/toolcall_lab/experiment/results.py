"""An experiment's trials, and the effects that they show."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.selection import families
from toolcall_lab.errors import LabError
from toolcall_lab.experiment.comparison import BASELINE, Comparison


class _Measure(NamedTuple):
    heading: str
    verdicts: tuple[str, str]  # for a higher value and for a lower one


_MEASURES = {
    "passes": _Measure("Share of whole conversations that pass", ("better", "worse")),
    "score": _Measure("Score", ("better", "worse")),
    "decides rightly": _Measure(
        "Share of first replies that rightly call a tool, or rightly do not", ("better", "worse")
    ),
    "calls": _Measure("Share of first replies that call a tool", ("more", "fewer")),
}


class Measured(NamedTuple):
    """The trials of one comparison on one model. The model is empty where the arms are whole setups."""

    comparison: Comparison
    model: str
    trials: pd.DataFrame

    @property
    def arms_by_label(self) -> dict[str, str]:
        """The arm that each setup's label stands for."""
        return {self.comparison.label_of(self.model, arm): arm for arm in self.comparison.all_arms}


@dataclass(frozen=True)
class Results:
    """What `Experiment.run` returns. Its methods select comparisons by their fields, as in `factor="wording"`."""

    # The columns of `effects` that a write-up shows.
    SHOWN: ClassVar[tuple[str, ...]] = (
        *("model", "arm", "against", "measure", "baseline_rate", "rate"),
        *("difference", "low", "high", "verdict", "n", "cases"),
    )
    measured: list[Measured]
    models: list[str]  # in the order in which tables list them

    def __repr__(self) -> str:
        return f"<Results of {len(self.measured)} comparisons: see .effects() and .trials()>"

    def has(self, **wanted: Any) -> bool:
        """Whether the experiment has such a comparison."""
        return any(each.comparison.matches(wanted) for each in self.measured)

    def trials(self, evidence: str = "conversation", **wanted: Any) -> pd.DataFrame:
        """Each trial once, as `lab.run` or `lab.probe` gives it. `panel` names its model and `arm` its changes."""
        tables = []
        for each in self._chosen(wanted | {"evidence": evidence}):
            arms = each.trials["setup"].map(each.arms_by_label)
            options = ", ".join(f"{name}={value}" for name, value in each.comparison.options.items())
            tables.append(each.trials.assign(panel=each.model, arm=arms, options=options))
        every = _with_options_in_labels(pd.concat(tables, ignore_index=True))
        # Comparisons may share trials. Two suites may also give one id to different cases, which are not copies.
        inputs = every["trial"].map(lambda trial: trial.case.input_digest, na_action="ignore")
        is_copy = every.assign(input=inputs).duplicated(["setup", "case", "repeat", "input"])
        return every[~is_copy].reset_index(drop=True)

    def effects(self, **wanted: Any) -> pd.DataFrame:
        """A row of `compare` for each arm and measure, paired by family, ready for `plot_factors`."""
        compared = [each for each in self._chosen(wanted) if each.comparison.against is not None]
        if not compared:
            raise LabError("These arms are measured, and compared with nothing. Use .trials().")
        tables = [_effects(each, measure) for each in compared for measure in _measures_of(each.comparison)]
        order = [*self.models, *_MEASURES]
        effects = pd.concat(tables)
        return effects.sort_values(["model", "measure"], key=lambda names: names.map(order.index), ignore_index=True)

    def _chosen(self, wanted: dict[str, Any]) -> list[Measured]:
        chosen = [each for each in self.measured if each.comparison.matches(wanted)]
        if not chosen:
            raise LabError(f"The experiment has no comparison with {wanted}.")
        return chosen


def _with_options_in_labels(trials: pd.DataFrame) -> pd.DataFrame:
    """Move the column `options` into the labels of the arms that comparisons have run with different ones."""
    labels = trials["setup"]
    options = trials["options"]
    is_ambiguous = options.groupby(labels).transform("nunique") > 1
    has_options = options != ""
    labels_with_options = labels + " (" + options + ")"
    distinct_labels = labels.mask(is_ambiguous & has_options, labels_with_options)
    return trials.assign(setup=distinct_labels).drop(columns="options")


def _measures_of(comparison: Comparison) -> list[str]:
    if comparison.evidence == "conversation" and comparison.measure != "decisions":
        return [comparison.measure]
    # More missed calls and fewer unwanted ones cancel out in the first of these.
    return ["decides rightly", "calls"]


def _with_measures(trials: pd.DataFrame, evidence: str) -> pd.DataFrame:
    if evidence == "conversation":
        trials = trials.assign(passes=trials["passed"])
    # A probe shows how near a decision was, before any sampler. A reply shows only how it fell.
    calls = trials["p_model" if evidence == "probe" else "attempted"].astype(float)
    decides_rightly = calls.where(trials["needs_call"], 1 - calls)
    return trials.assign(**{"decides rightly": decides_rightly, "calls": calls})


def _effects(measured: Measured, measure: str) -> pd.DataFrame:
    comparison, model, trials = measured
    if comparison.tag:  # the arms share families, but no case
        trials = trials.assign(case=families(trials))
    effects = compare(
        _with_measures(trials, comparison.evidence),
        comparison.label_of(model, str(comparison.against)),
        value=measure,
        by="family",
        alpha=0.05 / comparison.looks,
        verdicts=_MEASURES[measure].verdicts,
    )
    effects = effects.drop(columns="case_set", errors="ignore")  # `cases` names them
    effects["arm"] = effects["setup"].map(measured.arms_by_label)
    if comparison.against != BASELINE:
        effects["setup"] += f" against {comparison.against}"
    about = comparison.model_dump(include={"factor", "against", "evidence", "cases", "primary"})
    return effects.assign(
        model=model, measure=measure, panel=_MEASURES[measure].heading, looks=comparison.looks, **about
    )
