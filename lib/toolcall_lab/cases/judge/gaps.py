"""Find where a trial stops showing what the agent would really have done."""

from typing import NamedTuple

from toolcall_lab.records import Step, Trial
from toolcall_lab.tools.declared import STAND_IN_RESULT

# Why a trial is neither passed nor failed.
NO_RESULT = "a tool gave no result"
PAUSED = "paused for approval"
EXTRA_CALL_NOT_RUN = "an extra call was not run"
EXPECTED_CALL_NOT_RUN = "stopped at a call that the case did not expect then"

_WHY_HELD = {"no-result": NO_RESULT, "approval": PAUSED, "unexpected": EXTRA_CALL_NOT_RUN}


class Gap(NamedTuple):
    steps_before: int  # the number of steps that it leaves whole
    why: str


def first_gap(trial: Trial) -> Gap | None:
    """The first point at which calls were not run, or had no real result."""
    for number, step in enumerate(trial.steps, 1):
        if step.held:
            return Gap(number, _WHY_HELD[step.held])
        if _lacks_a_result(step, trial):
            return Gap(number, NO_RESULT)
    return None


def _lacks_a_result(step: Step, trial: Trial) -> bool:
    silent = {name for name, result in trial.case.canned_results.items() if result is None}
    if step is trial.steps[-1]:
        # A case that expects such a tool has a step limit to match.
        return bool(step.calls) and any(call.name in silent for call in (*step.calls, *trial.case.expect_calls))
    # A user's own agent may have run a real tool of the same name.
    return any(result.name in silent and result.content == STAND_IN_RESULT for result in step.results)
