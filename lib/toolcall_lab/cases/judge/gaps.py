"""Find a trial's gap: the point at which the conversation stops showing what the agent would really have done.

A gap opens where a call was not run, or where a tool that is only a schema had no real result to give.
"""

from typing import NamedTuple

from toolcall_lab.records import Step, Trial
from toolcall_lab.tools.declared import STAND_IN_RESULT

# Why a trial is neither passed nor failed.
NO_RESULT = "a tool gave no result"
PAUSED = "paused for approval"
EXTRA_CALL_NOT_RUN = "an extra call was not run"
EXPECTED_CALL_NOT_RUN = "stopped at a call that the case did not expect then"
CALLS_UNSEEN = "the agent returns only its last reply, so the kit cannot see its calls"
USE_THE_PROXY = "Point the agent to `toolcall-lab proxy --record FILE`, which sees every call."

# A step's `held` is the code for why its calls were not run.
_WHY_HELD = {"no-result": NO_RESULT, "approval": PAUSED, "unexpected": EXTRA_CALL_NOT_RUN}


class Gap(NamedTuple):
    """Where a trial's gap opens, and why."""

    steps_before: int  # the number of steps that can be judged as they stand
    why: str


def first_gap(trial: Trial) -> Gap | None:
    """Find the first point at which calls were not run, or had no real result."""
    for number, step in enumerate(trial.steps, 1):
        if step.held:
            return Gap(number, _WHY_HELD[step.held])
        if _lacks_a_result(step, trial):
            return Gap(number, NO_RESULT)
    return None


def _lacks_a_result(step: Step, trial: Trial) -> bool:
    """Say whether the conversation could not go on from this step with real results."""
    tools_without_result = {name for name, result in trial.case.canned_results.items() if result is None}
    if step is trial.steps[-1]:
        if not step.calls:
            return False
        # A case that expects such a tool has a lower step limit, which may be what ended the trial.
        return any(call.name in tools_without_result for call in step.calls + trial.case.expect_calls)
    # The content is checked too, since a user's own agent may have run a real tool of the same name.
    return any(result.name in tools_without_result and result.content == STAND_IN_RESULT for result in step.results)
