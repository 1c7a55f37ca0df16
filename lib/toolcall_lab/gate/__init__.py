"""A gate for CI: a least score, no regression from stored trials, and no failure of a case that must pass."""

from toolcall_lab.gate.checks import Gate
from toolcall_lab.gate.outcome import Check, exit_status

__all__ = ["Check", "Gate", "exit_status"]
