"""Name the setups and cases of stored trials, so that one name always means one thing.

A stored label cannot do that alone. One label may have been given to different weights, options or tools,
and one setup may have been run under several labels, each time adding only the trials that were missing.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from toolcall_lab.analysis import groups
from toolcall_lab.records import Case, Trial, digest
from toolcall_lab.trials.labels import factor_names

CaseName = tuple[str, str]  # its suite and its id


@dataclass(eq=False)
class _Arm:
    """Trials that may stand under one name: of one setup, with each case in one form and each repeat once."""

    trials: list[Trial] = field(default_factory=list)
    forms: dict[CaseName, tuple[str, str]] = field(default_factory=dict)
    repeats: set[tuple[CaseName, int]] = field(default_factory=set)

    @property
    def label(self) -> str:
        """The label that it was given last."""
        return str(self.trials[-1].setup.label)

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        self.forms[_case_name(trial)] = _form(trial)
        self.repeats.add((_case_name(trial), trial.repeat))

    def has_other_form_of(self, trial: Trial) -> bool:
        return self.forms.get(_case_name(trial), _form(trial)) != _form(trial)

    def has_room_for(self, trial: Trial) -> bool:
        return (_case_name(trial), trial.repeat) not in self.repeats and not self.has_other_form_of(trial)


def _case_name(trial: Trial) -> CaseName:
    return trial.case.suite, trial.case.id


def _form(trial: Trial) -> tuple[str, str]:
    """All that decided the trial, other than luck."""
    return trial.stack.digest + trial.tools_digest, trial.case.input_digest


def setup_names(trials: Sequence[Trial]) -> list[str]:
    """The name of each trial's setup: its label, and what differs wherever a label has several meanings."""
    by_case_set = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.started):
        by_case_set[groups.case_set_name([trial.case], trial.kind)].append(trial)
    names = {}
    for members in by_case_set.values():
        namesakes = defaultdict(list)
        for arm in _arms(members):
            namesakes[arm.label].append(arm)
        for arms in namesakes.values():
            for arm, name in zip(arms, _told_apart(arms), strict=True):
                names.update(dict.fromkeys(map(id, arm.trials), name))
    return [names[id(trial)] for trial in trials]


def _arms(trials: Sequence[Trial]) -> list[_Arm]:
    """A run carries on the latest arm that it agrees with, unless it repeats one of that arm's trials."""
    arms: list[_Arm] = []
    for run in _runs(trials):
        alike = [arm for arm in arms if _is_same_setup(arm, run)]
        agreeing = [arm for arm in alike if not any(map(arm.has_other_form_of, run.trials))]
        candidates = [arm for arm in agreeing if arm.label == run.label] or agreeing
        left_over = _carry_on(candidates[-1], run) if candidates else run
        if left_over.trials:
            arms.append(left_over)
    return arms


def _carry_on(arm: _Arm, run: _Arm) -> _Arm:
    """Add the run's trials to the arm, and return those that do not belong there.

    Two machines that share a store repeat a few of each other's trials. Only those are a second run.
    """
    ran_together = run.trials[0].started <= arm.trials[-1].started
    if not ran_together and not all(map(arm.has_room_for, run.trials)):
        return run
    left_over = _Arm()
    for trial in run.trials:
        (arm if arm.has_room_for(trial) else left_over).add(trial)
    return left_over


def _runs(trials: Sequence[Trial]) -> list[_Arm]:
    """What each run made of each setup. A file of format 1 may hold several runs, which repeat each other."""
    runs: list[_Arm] = []
    latest: dict[tuple[str, str | None, str], _Arm] = {}
    for trial in trials:
        whose = trial.run, trial.setup.label, trial.stack.digest
        if whose not in latest or not latest[whose].has_room_for(trial):
            latest[whose] = _Arm()
            runs.append(latest[whose])
        latest[whose].add(trial)
    return runs


def _is_same_setup(arm: _Arm, run: _Arm) -> bool:
    """Under one label, each kind of case may have had a cap on tokens of its own."""
    ours, theirs = arm.trials[-1].stack, run.trials[-1].stack
    if arm.label == run.label:
        cap = {"num_predict": None}
        ours, theirs = (stack.model_copy(update={"options": stack.options | cap}) for stack in (ours, theirs))
    return ours.digest == theirs.digest


def _told_apart(arms: Sequence[_Arm]) -> list[str]:
    """Names for arms that share a label."""
    if len(arms) == 1:
        return [arms[0].label]
    stated = [factor_names(arm.trials[-1].setup) for arm in arms]
    details: list[tuple[str, ...]] = [() for _ in arms]
    for factor in dict.fromkeys(name for factors in stated for name in factors):
        values = [factors.get(factor) or f"no {factor}" for factors in stated]
        if len(set(values)) > 1:
            details = _extended(details, values)
    shared_cases = set.intersection(*(set(arm.forms) for arm in arms))
    for circumstance in zip(*(_circumstances(arm, shared_cases) for arm in arms), strict=True):
        if len(set(_extended(details, circumstance))) > len(set(details)):
            details = _extended(details, circumstance)
    names = []
    runs_so_far: Counter[tuple[str, ...]] = Counter()
    for arm, own in zip(arms, details, strict=True):
        runs_so_far[own] += 1
        parts = [*own, f"run {runs_so_far[own]}"] if runs_so_far[own] > 1 else own
        names.append(f"{arm.label} ({', '.join(parts)})" if parts else arm.label)
    return names


def _extended(details: Sequence[tuple[str, ...]], values: Sequence[str]) -> list[tuple[str, ...]]:
    return [(*own, value) for own, value in zip(details, values, strict=True)]


def _circumstances(arm: _Arm, shared_cases: set[CaseName]) -> list[str]:
    """What may differ between setups that were stated alike, the most telling first."""
    stack = arm.trials[-1].stack
    trials = [trial for trial in arm.trials if _case_name(trial) in shared_cases]
    weights = "" if arm.trials[-1].setup.is_own else stack.weights

    def short(values: Sequence[object]) -> str:
        return digest(sorted({repr(value) for value in values}))[:6]

    return [
        f"{max(len(trial.case.tools) for trial in trials or arm.trials)} tools",
        stack.server,
        f"weights {short([weights])}",
        f"server {short([stack.address])}",
        f"template {stack.template_digest[:6]}",
        f"wording {stack.wording_digest[:6]}",
        f"guard {stack.guard_digest[:6]}",
        f"options {digest(stack.options)[:6]}",
        f"tools {short([(trial.case.tools, trial.case.canned_results, trial.tools_digest) for trial in trials])}",
        f"cases {short([trial.case.input_digest for trial in trials])}",
    ]


def case_names(cases: Sequence[Case]) -> list[str]:
    """Each case's id, with a suffix where one id stands for different conversations.

    The tools and the system prompt are left out: they are what an experiment varies on the same cases.
    """
    distinct = {id(case): case for case in cases}  # a store holds each case once
    conversations = {key: _conversation(case) for key, case in distinct.items()}
    meanings = defaultdict(set)
    for key, case in distinct.items():
        meanings[case.id].add(conversations[key])
    return [case.id if len(meanings[case.id]) == 1 else f"{case.id} #{conversations[id(case)]}" for case in cases]


def _conversation(case: Case) -> str:
    return digest([message.as_json() for message in case.messages if message.role != "system"])[:6]
