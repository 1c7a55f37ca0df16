"""Name the setups and cases of stored trials, so that one name always means one thing.

A setup is a model with a choice of prompt, tools and options, as the user stated it. Its stack is what that meant on
the server: the very weights, template and options. An arm is the trials that will stand under one name in a table.

A stored label cannot name an arm alone. One label may have been given to different weights, options or tools,
and one setup may have been run under several labels, each time adding only the trials that were missing.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from toolcall_lab.agent.own.finding import own_agents
from toolcall_lab.analysis import groups
from toolcall_lab.records import Case, Stack, Trial, digest
from toolcall_lab.trials.labels import factor_names, number_of_tools

CaseName = tuple[str, str]  # its suite and its id


@dataclass(eq=False)
class _Arm:
    """An arm holds trials of one setup, with each case in one form and each repeat once."""

    trials: list[Trial] = field(default_factory=list)
    forms: dict[CaseName, tuple[str, str]] = field(default_factory=dict)
    repeats: set[tuple[CaseName, int]] = field(default_factory=set)

    @property
    def label(self) -> str:
        """Return the label that the setup was given last."""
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
    """Return the trial's form: hashes of all that decided it, other than luck."""
    return trial.stack.digest + trial.tools_digest, trial.case.input_digest


def setup_names(trials: Sequence[Trial]) -> list[str]:
    """Name each trial's setup by its label, and what differs wherever a label has several meanings."""
    by_case_set = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.started):
        by_case_set[groups.case_set_name([trial.case], trial.kind)].append(trial)
    by_label = defaultdict(list)
    for case_set, of_case_set in by_case_set.items():
        for arm in _arms(of_case_set):
            by_label[case_set, arm.label].append(arm)
    names = {}
    for arms in by_label.values():
        for arm, name in zip(arms, _distinct_names(arms), strict=True):
            names.update({id(trial): name for trial in arm.trials})
    return [names[id(trial)] for trial in trials]


def _arms(trials: Sequence[Trial]) -> list[_Arm]:
    """Gather trials in arms. A run carries on the latest arm that it agrees with, unless it repeats a trial there."""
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
        if arm.has_room_for(trial):
            arm.add(trial)
        else:
            left_over.add(trial)
    return left_over


def _runs(trials: Sequence[Trial]) -> list[_Arm]:
    """Return the trials that each run made of each setup.

    A file of the store's first format does not mark its runs, so a trial that repeats another begins a new one.
    """
    runs: list[_Arm] = []
    latest: dict[tuple[str, str | None, str], _Arm] = {}
    for trial in trials:
        key = trial.run, trial.setup.label, trial.stack.digest
        if key not in latest or not latest[key].has_room_for(trial):
            latest[key] = _Arm()
            runs.append(latest[key])
        latest[key].add(trial)
    return runs


def _is_same_setup(arm: _Arm, run: _Arm) -> bool:
    """Compare the stacks. Under one label, each kind of case may have had a cap on tokens of its own."""
    ours = arm.trials[-1].stack
    theirs = run.trials[-1].stack
    if arm.label == run.label:
        return _without_token_cap(ours).digest == _without_token_cap(theirs).digest
    return ours.digest == theirs.digest


def _without_token_cap(stack: Stack) -> Stack:
    return stack.model_copy(update={"options": stack.options | {"num_predict": None}})


def _distinct_names(arms: Sequence[_Arm]) -> list[str]:
    """Name arms that share a label, as in "many (5 tools)". Arms that differ in nothing are numbered as runs."""
    if len(arms) == 1:
        return [arms[0].label]
    names = []
    runs_so_far: Counter[tuple[str, ...]] = Counter()
    for arm, details in zip(arms, _differences(arms), strict=True):
        runs_so_far[details] += 1
        if runs_so_far[details] > 1:
            details = (*details, f"run {runs_so_far[details]}")
        names.append(f"{arm.label} ({', '.join(details)})" if details else arm.label)
    return names


def _differences(arms: Sequence[_Arm]) -> list[tuple[str, ...]]:
    """Describe each arm by the stated factors that vary, and then by whatever else tells more of the arms apart."""
    details: list[tuple[str, ...]] = [() for _ in arms]
    stated = [factor_names(arm.trials[-1].setup) for arm in arms]
    for factor in dict.fromkeys(chain(*stated)):
        values = [factors.get(factor) or f"no {factor}" for factors in stated]
        if len(set(values)) > 1:
            details = _extended(details, values)

    shared_cases = set.intersection(*(set(arm.forms) for arm in arms))
    circumstances = [_circumstances(arm, shared_cases) for arm in arms]
    for of_each_arm in zip(*circumstances, strict=True):
        extended = _extended(details, of_each_arm)
        if len(set(extended)) > len(set(details)):
            details = extended
    return details


def _extended(details: Sequence[tuple[str, ...]], values: Sequence[str]) -> list[tuple[str, ...]]:
    return [(*of_arm, value) for of_arm, value in zip(details, values, strict=True)]


def _circumstances(arm: _Arm, shared_cases: set[CaseName]) -> list[str]:
    """List what may differ between setups that were stated alike, the most telling first."""
    last = arm.trials[-1]
    stack = last.stack
    trials = [trial for trial in arm.trials if _case_name(trial) in shared_cases]
    weights = "" if own_agents([last.setup]) else stack.weights  # the kit cannot see those of a user's own agent
    tools = [(trial.case.tools, trial.case.canned_results, trial.tools_digest) for trial in trials]
    return [
        number_of_tools(max(len(trial.case.tools) for trial in trials or arm.trials)),
        stack.server,
        f"weights {_short_hash([weights])}",
        f"server {_short_hash([stack.address])}",
        f"template {stack.template_digest[:6]}",
        f"wording {stack.wording_digest[:6]}",
        f"guard {stack.guard_digest[:6]}",
        f"options {digest(stack.options)[:6]}",
        f"tools {_short_hash(tools)}",
        f"cases {_short_hash([trial.case.input_digest for trial in trials])}",
    ]


def _short_hash(values: Sequence[object]) -> str:
    return digest(sorted({repr(value) for value in values}))[:6]


def case_names(cases: Sequence[Case]) -> list[str]:
    """Name each case by its id, with a suffix where one id stands for different conversations."""
    distinct = {id(case): case for case in cases}  # a store holds each case once
    conversations = defaultdict(set)
    for case in distinct.values():
        conversations[case.id].add(conversation_digest(case))
    names = {}
    for key, case in distinct.items():
        is_ambiguous = len(conversations[case.id]) > 1
        names[key] = f"{case.id} #{conversation_digest(case)[:6]}" if is_ambiguous else case.id
    return [names[id(case)] for case in cases]


def conversation_digest(case: Case) -> str:
    """Identify a case without its tools and system prompt, since those are what is varied on the same cases."""
    return digest([message.as_json() for message in case.messages if message.role != "system"])
