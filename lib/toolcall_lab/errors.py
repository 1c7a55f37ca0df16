"""The two ways in which the kit fails. What a model does wrong is an outcome, never an exception."""

import warnings

from toolcall_lab.redaction import redacted

# In the metadata of a notebook's output: trials are missing, so a batch should run the job again.
INCOMPLETE = "toolcall_lab_incomplete"


class _Redacted(Exception):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*(redacted(each) if isinstance(each, str) else each for each in arguments))


class LabError(_Redacted, ValueError):
    """The request cannot work as given. The message names the cause and the remedy."""


class ToolsUnsupported(LabError):
    """The model's template has no place for tools."""


class Outage(_Redacted, RuntimeError):
    """The server gave no usable answer. It may next time, so this is retried and never scored."""

    retry_after = 0.0  # seconds, if the server asked for a pause


def plain_warnings() -> None:
    """A warning's usual form shows a line of the kit's source, and would put local paths into a saved notebook."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
