"""A gate for CI: a least score, and no regression from stored trials."""

from toolcall_lab.gate.checks import Check, Gate, exit_status

__all__ = ["Check", "Gate", "exit_status"]
