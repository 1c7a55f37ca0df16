"""The kit fails in two ways: with a LabError for a mistake in what it was asked, and an Outage for a server's lapse.

What a model does wrong is an outcome to be scored, never an exception.
"""

import warnings
from typing import Any

from toolcall_lab.redaction import redacted

# In the metadata of a notebook's output: trials are missing, so a batch should run the job again.
INCOMPLETE = "toolcall_lab_incomplete"


class _Redacted(Exception):
    """The message of this exception never holds a secret."""

    # If a server reported the error, these are its HTTP status and the body that it had been sent.
    status: int | None = None
    refused_body: dict[str, Any] | None = None

    def __init__(self, *arguments: object) -> None:
        super().__init__(*(redacted(each) if isinstance(each, str) else each for each in arguments))


class LabError(_Redacted, ValueError):
    """The request cannot work as given. The message names the cause and the remedy."""


class ToolsUnsupported(LabError):
    """The model's template has no place for tools."""


class MissingTrials(LabError):
    """An offline run asked for trials that the store does not hold."""


class Outage(_Redacted, RuntimeError):
    """The server gave no usable answer. It may next time, so this is retried and never scored."""

    retry_after = 0.0  # seconds, if the server asked for a pause


def plain_warnings() -> None:
    """Makes warnings print as their message alone. The usual form would put local paths into a saved notebook."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
