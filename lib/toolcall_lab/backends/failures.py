"""Gives each failure of a server its kind, so that other code branches on types and never on a server's words.

A LabError will recur however often the request is sent. An Outage may not, and so is retried.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.errors import LabError, Outage, ToolsUnsupported
from toolcall_lab.redaction import redacted

# Servers give these failures no codes, so their words are read here and nowhere else.
_TOO_LONG = re.compile(r"(exceeds|longer than) the (available )?context (length|size)|maximum context length")
_CALL_REFUSED = re.compile(
    "error parsing tool call"
    "|invalid tool call arguments"
    "|Failed to parse input at pos"
    "|output that does not match the expected"
    "|^failed to parse (XML|Laguna|function call)"
    "|^empty (function|Laguna tool call) name"
    "|^mismatched arg_key"
    "|^incomplete GLM tool call"
    "|^XML syntax error"
    "|^expected element type"
)
# Ollama's parsers also pass on Go's bare errors. From any other server, these words may as well be a gateway's.
_CALL_REFUSED_BY_OLLAMA = re.compile(
    "XML syntax error"
    "|Glimmer"
    "|^failed to parse JSON"
    "|^xml:"
    "|^EOF$"
    "|^tool '.*' not found"
    "|^invalid character"
    "|^unexpected end of JSON"
    "|^json: cannot unmarshal"
)


class NotFound(LabError):
    """The server has no such model."""


class Unauthorized(LabError):
    """The server wants another key."""


class Forbidden(LabError):
    """The server refuses the request, for want of a key or for a reason of its own."""


class TooLong(LabError):
    """The prompt does not fit the context window."""


class OutOfQuota(LabError):
    """The account has no credit left, which no wait will mend."""


class TemplateFailed(Outage):
    """The server could not render the prompt."""


class ServerRejectedCall(Outage):
    """The server's parser rejected the tool call that the model wrote. In a reply, that is the model's outcome."""


class KeptRepeating(Outage):
    """The server ended a reply in which the model repeated one token. That too is the model's outcome."""


_KINDS_BY_STATUS = {401: Unauthorized, 403: Forbidden, 404: NotFound}


def failure(status: int, error: Any, is_ollama: bool = False) -> LabError | Outage:
    """Returns the exception for an HTTP status and a reply's `error`, which is a text or OpenAI's object."""
    exception = _of_its_kind(status, error, is_ollama)
    exception.status = status
    return exception


def _of_its_kind(status: int, error: Any, is_ollama: bool) -> LabError | Outage:
    codes = []
    if isinstance(error, dict):
        codes = [error.get("code"), error.get("type")]
        error = error.get("message") or error
    message = with_whole_characters(str(error))

    if status == 402 or "insufficient_quota" in [*codes, message]:
        return OutOfQuota(f"The account's quota is used up. Add credit, and run again to resume. {message}")
    if _TOO_LONG.search(message):
        return TooLong(message)
    if "token repeat limit reached" in message:
        return KeptRepeating(message)
    if status >= 500 and "template:" in message:  # Go's prefix
        return TemplateFailed(message)
    is_parsers_error = _CALL_REFUSED.search(message) or (is_ollama and _CALL_REFUSED_BY_OLLAMA.search(message))
    if "tool_use_failed" in codes or (status == 500 and is_parsers_error):
        return ServerRejectedCall(message)
    if status >= 500 or status in (408, 429):
        return Outage(f"HTTP {status}: {message}")
    if "not support tools" in message:
        return ToolsUnsupported(message)
    return _KINDS_BY_STATUS.get(status, LabError)(message)


@contextmanager
def reading_reply() -> Iterator[None]:
    """Lets the code that it wraps or decorates assume a server's protocol. A reply of another shape is an Outage."""
    try:
        yield
    except LabError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = redacted(f"{type(error).__name__}: {error}")
        first_line = cause.partition("\n")[0][:300]
        raise Outage(f"The reply is not in the server's protocol ({first_line})") from None
