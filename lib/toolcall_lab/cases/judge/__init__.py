"""The judge, which passes or fails a stored conversation. Start reading at verdict.py."""

from toolcall_lab.cases.judge.reasons import Reason, Stage
from toolcall_lab.cases.judge.verdict import Verdict, beyond_json, calls_are_expected, judge, needs_rerun, written

__all__ = ["Reason", "Stage", "Verdict", "beyond_json", "calls_are_expected", "judge", "needs_rerun", "written"]
