"""Find the baseline of a gate: the stored trials that a run is compared with.

A setup is one model with one choice of prompt, tools and options. Its stack is what that meant on the server.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from toolcall_lab.analysis.stored_names import conversation_digest
from toolcall_lab.diagnose.request import SUITE as DIAGNOSIS
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Setup, Trial
from toolcall_lab.trials.store import Store

UNDER_TEST = "under test"  # the experiment of a run that is stored inside its own baseline


def experiment_name(store: Store, baseline: str | None) -> str:
    """Mark a run that is stored inside its own baseline. A failed gate would otherwise pass when it is run again."""
    if baseline and store.folders[0].resolve().is_relative_to(Path(baseline).expanduser().resolve()):
        return UNDER_TEST
    return ""


def baseline_trials(folder: str, setups: Sequence[Setup], cases: Sequence[Case]) -> dict[str | None, list[Trial]]:
    """Return each setup's earlier trials by its label, under the names and expectations of today's cases."""
    if not Path(folder).expanduser().is_dir():
        raise LabError(f"The baseline {folder} is not a folder. Make one with `run --store {folder}`.")
    stored = _trials_of_cases(Store(folder), cases)
    if not stored:
        raise LabError(f"The baseline {folder} has no finished trial of any of these cases.")
    return {setup.label: _newest(_trials_of_setup(setup, stored, folder)) for setup in setups}


def _trials_of_cases(store: Store, cases: Sequence[Case]) -> list[Trial]:
    """Return the store's trials of these cases, oldest first."""
    by_conversation = defaultdict(list)
    for case in cases:
        by_conversation[conversation_digest(case)].append(case)

    trials = []
    for trial in sorted(filter(_is_comparable, store), key=lambda trial: trial.started):
        candidates = by_conversation[conversation_digest(trial.case)]
        for case in _closest(trial.case, candidates):
            trials.append(_as_trial_of(case, trial))
    return trials


def _is_comparable(trial: Trial) -> bool:
    """Tell whether the trial is a whole conversation that counts in a score, and may serve as a baseline."""
    if trial.error or trial.kind != "sample" or trial.experiment == UNDER_TEST:
        return False
    return not trial.case.control and trial.case.suite != DIAGNOSIS


def _closest(old: Case, candidates: list[Case]) -> list[Case]:
    """Choose the candidate with the old case's input, or else its id, along with any copies of that candidate."""
    if not candidates:
        return []
    best = max(candidates, key=lambda case: (case.input_digest == old.input_digest, case.id == old.id))
    return [case for case in candidates if case.input_digest == best.input_digest]


def _as_trial_of(case: Case, trial: Trial) -> Trial:
    """Give an old trial today's expectations. It keeps the tools that it was offered, and their made-up results."""
    calls_only = case.calls_only or trial.case.calls_only
    kept = {"tools": trial.case.tools, "canned_results": trial.case.canned_results, "calls_only": calls_only}
    updated = case.model_copy(update=kept)
    return trial.model_copy(update={"case": updated})


def _trials_of_setup(setup: Setup, stored: list[Trial], folder: str) -> list[Trial]:
    """Choose the stored setup with the same label, or else the same factors, or else the only one."""
    same_label = [trial for trial in stored if trial.setup.label == setup.label]
    if same_label:
        return same_label
    same_factors = [trial for trial in stored if trial.setup.factors_digest == setup.factors_digest]
    if same_factors:
        return same_factors
    labels = sorted({str(trial.setup.label) for trial in stored})
    if len(labels) == 1:
        return stored
    raise LabError(
        f"The baseline {folder} has the setups {', '.join(labels)}, and none is {setup.label}. "
        "Give a store that has one setup, or the same ones as this run."
    )


def _newest(trials: list[Trial]) -> list[Trial]:
    """Keep the last trial of each case and repeat, from the stack that ran last."""
    last_stack = trials[-1].stack.digest
    newest = {(trial.case.id, trial.repeat): trial for trial in trials if trial.stack.digest == last_stack}
    return list(newest.values())
