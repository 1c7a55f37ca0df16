"""The judge, which passes or fails a trial: one stored conversation on one case. Start reading at verdict.py."""

from toolcall_lab.cases.judge.calls import calls_are_expected
from toolcall_lab.cases.judge.delivery import beyond_json, forbidden_calls, written
from toolcall_lab.cases.judge.reasons import Reason, Stage
from toolcall_lab.cases.judge.verdict import Verdict, judge, needs_rerun

__all__ = [
    "Reason",
    "Stage",
    "Verdict",
    "beyond_json",
    "calls_are_expected",
    "forbidden_calls",
    "judge",
    "needs_rerun",
    "written",
]
