"""An experiment: setups, cases, and the comparisons to make between them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from toolcall_lab.analysis.groups import values_of
from toolcall_lab.analysis.trial_table import of_outcomes
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.cases.suite import TAG_PREFIX, Suite
from toolcall_lab.errors import LabError
from toolcall_lab.experiment.changes import PublishedTemplates, changed, with_factors
from toolcall_lab.experiment.comparison import BASELINE, Comparison
from toolcall_lab.experiment.file import read_experiment
from toolcall_lab.experiment.results import Measured, Results
from toolcall_lab.experiment.selection import Selection, Suites
from toolcall_lab.records import Json, Setup
from toolcall_lab.trials.labels import Setups, labelled, short_model_name
from toolcall_lab.trials.notices import announce
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store

Cases = Suite | Selection | str | Path | Sequence[Suite | Selection | str | Path]


class Experiment:
    """Setups, cases and comparisons, as data. Nothing runs until `run`.

    With no comparisons, each setup is compared with the first:

        Experiment([base.but(tools=three), base.but(tools=thirty)], "everyday:dev").run().effects()

    With `changes`, each setup is a baseline, and a comparison's arms name changes to it:

        Experiment([smol, granite], "everyday:dev", changes={"hot": {"options": {"temperature": 1}}})

    `cases` is a suite, a list of suites, or a mapping of names to those, for comparisons to choose from.
    `edits` has, for a setup's label, the old and the new text of an edit to the template of that baseline.
    """

    def __init__(
        self,
        setups: Setups,
        cases: Cases | Mapping[str, Cases],
        comparisons: Iterable[Comparison | Json] = (),
        *,
        changes: Mapping[str, Json] = {},
        edits: Mapping[str, Sequence[str]] = {},
        repeats: int = 1,
        name: str = "",
        about: str = "",
    ) -> None:
        self.setups = labelled(setups)
        named_cases = cases if isinstance(cases, Mapping) else {"all": cases}
        self.cases = {name: _as_selections(each) for name, each in named_cases.items()}
        self.changes = dict(changes)
        for change in self.changes.values():
            with_factors(self.setups[0], change)  # refuses a wrong factor now, before hours of trials
        self.edits = dict(edits)
        self.repeats = repeats
        self.name = name
        self.about = about or ", ".join(dict.fromkeys(short_model_name(setup.model) for setup in self.setups))
        self._by_label = {str(setup.label): setup for setup in self.setups}
        given = [Comparison.model_validate(each) for each in comparisons] or [self._obvious_comparison()]
        self.comparisons = [self._checked(each) for each in given]

    @classmethod
    def load(cls, path: str | Path) -> "Experiment":
        """Read one from a YAML file whose keys are the arguments above."""
        return cls(**read_experiment(Path(path).expanduser()))

    def __repr__(self) -> str:
        return f"<Experiment on {self.about}: {len(self.comparisons)} comparisons>"

    def but(self, **arguments: Any) -> "Experiment":
        """A copy with some arguments replaced."""
        names = ("setups", "cases", "comparisons", "changes", "edits", "repeats", "name")
        kept = {name: getattr(self, name) for name in names}
        if "setups" not in arguments:
            kept["about"] = self.about
        return Experiment(**kept | arguments)

    def where(self, **wanted: Any) -> "Experiment":
        """A copy with only the comparisons whose fields have these values, such as `factor="wording"`."""
        comparisons = [each for each in self.comparisons if each.matches(wanted)]
        if not comparisons:
            raise LabError(f"The experiment has no comparison with {wanted}.")
        return self.but(comparisons=comparisons)

    @property
    def planned(self) -> list[tuple[Comparison, str]]:
        """Each comparison, with the label of each baseline that it is made on."""
        return [(comparison, model) for comparison in self.comparisons for model in self._models_of(comparison)]

    def run(
        self,
        *,
        store: Folders | Store = DEFAULT_STORE,
        host: str | Sequence[str] | None = None,
        offline: bool = False,
        timeout: float = TIMEOUT_SECONDS,
        at_once: int | None = None,
        remove_pulled: bool = False,
    ) -> Results:
        """Make the trials that the store lacks, those of primary comparisons first. The arguments are `lab.run`'s."""
        settings = RunSettings(
            Store.at(store),
            host,
            timeout=timeout,
            at_once=at_once,
            offline=offline,
            remove_pulled=remove_pulled,
            experiment=self.name,
        )
        runner = Runner(settings)
        templates = PublishedTemplates(settings.store)
        suites = Suites(settings.store if offline else None)
        measured = {}
        for comparison, model in sorted(self.planned, key=lambda pair: not pair[0].primary):
            measured[comparison, model] = self._measure(comparison, model, runner, templates, suites)
        return Results([measured[pair] for pair in self.planned], models=["", *self._by_label])

    def _measure(
        self, comparison: Comparison, model: str, runner: Runner, templates: PublishedTemplates, suites: Suites
    ) -> Measured:
        setups = []
        for arm in comparison.setup_arms:
            setup = self._setup_of(model, arm, comparison.under, templates)
            setups.append(comparison.as_measured(setup, comparison.label_of(model, arm)))
        repeats = 1 if comparison.evidence == "probe" else comparison.repeats or self.repeats
        outcomes = []
        for selection in self.cases[comparison.cases]:
            suite = suites.of(selection)
            if comparison.tag:
                suite = suite.where(**{TAG_PREFIX + comparison.tag: comparison.all_arms})
            if comparison.evidence != "probe":
                announce(setups, suite, runner.settings)
            outcomes += runner.run(comparison.kind, setups, suite, repeats)
        trials = of_outcomes(outcomes, comparison.kind)
        if comparison.tag:
            arms = values_of(trials, TAG_PREFIX + comparison.tag)
            trials["setup"] = [comparison.label_of(model, arm) for arm in arms]
        return Measured(comparison, model, trials)

    def _setup_of(self, model: str, arm: str, under: str, templates: PublishedTemplates) -> Setup:
        label = model or arm  # with no model, the arm is a whole setup
        names = _change_names(under, arm) if model else []
        changes = [self.changes[name] for name in names]
        keeps_template = not any("template" in change for change in changes)
        if label in self.edits and keeps_template:
            changes.insert(0, {"edit": self.edits})
        return changed(self._by_label[label], changes, templates)

    def _models_of(self, comparison: Comparison) -> Sequence[str]:
        """The labels of the baselines that the comparison changes. Arms that are whole setups have one empty label."""
        if not self.changes and not comparison.tag:
            return [""]
        return comparison.models or list(self._by_label)

    def _obvious_comparison(self) -> Comparison:
        if self.changes:
            return Comparison(arms=tuple(self.changes))
        first, *others = self._by_label
        if not others:
            return Comparison(arms=(first,), against=None)
        return Comparison(arms=tuple(others), against=first)

    def _checked(self, comparison: Comparison) -> Comparison:
        """The comparison with its defaults filled in. A wrong name is refused now, before hours of trials."""
        defaults = {"cases": comparison.cases or next(iter(self.cases))}
        if comparison.tag and comparison.against == BASELINE:
            raise LabError(f"Say which value of the tag {comparison.tag} the others are compared `against`.")
        if comparison.against == BASELINE and not self.changes and BASELINE not in self._by_label:
            defaults["against"] = next(iter(self._by_label))
        comparison = comparison.model_copy(update=defaults)
        _require_known("cases", [comparison.cases], self.cases)
        _require_known("setup", comparison.models, self._by_label)
        _require_known("change", _change_names(comparison.under), [BASELINE, *self.changes])
        if self.changes:
            _require_known("change", _change_names(*comparison.setup_arms), [BASELINE, *self.changes])
        elif not comparison.tag:
            _require_known("setup", comparison.all_arms, self._by_label)
        return comparison


def _change_names(*arms: str) -> list[str]:
    names = [name for arm in arms for name in arm.split(" + ")]
    return [name for name in names if name != BASELINE]


def _as_selections(cases: Cases) -> list[Suite | Selection]:
    listed = [cases] if isinstance(cases, Suite | Selection | str | Path) else cases
    return [Selection(suite=str(each)) if isinstance(each, str | Path) else each for each in listed]


def _require_known(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise LabError(f"A comparison names the {what} {name!r}. The experiment has {', '.join(map(repr, known))}.")
