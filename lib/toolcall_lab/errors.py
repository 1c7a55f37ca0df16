"""The two ways in which the kit fails. What a model does wrong is an outcome, never an exception."""

import warnings

# In the metadata of a notebook's output: trials are missing, so a batch should run the job again.
INCOMPLETE = "toolcall_lab_incomplete"


class LabError(ValueError):
    """The request cannot work as given. The message names the cause and the remedy."""


class ToolsUnsupported(LabError):
    """The model's template has no place for tools."""


class Outage(RuntimeError):
    """The server gave no usable answer. It may next time, so this is retried and never scored."""


def plain_warnings() -> None:
    """A warning's usual form shows a line of the kit's source, and would put local paths into a saved notebook."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
