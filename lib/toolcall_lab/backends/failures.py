"""Gives each failure of a server its kind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from toolcall_lab.backends.strings import mended
from toolcall_lab.errors import LabError, Outage, ToolsUnsupported
from toolcall_lab.redaction import redacted

# Servers give these no codes, so their words are read here and nowhere else.
_TOO_LONG = re.compile(r"(exceeds|longer than) the (available )?context (length|size)")


_CALL_REFUSED = re.compile(
    r"""error\ parsing\ tool\ call | invalid\ tool\ call\ arguments | Failed\ to\ parse\ input\ at\ pos
    | output\ that\ does\ not\ match\ the\ expected
    | ^(failed\ to\ parse\ (XML|Laguna|function\ call) | empty\ (function|Laguna\ tool\ call)\ name
      | mismatched\ arg_key | incomplete\ GLM\ tool\ call | XML\ syntax\ error | expected\ element\ type)""",
    re.VERBOSE,
)


# Ollama's parsers also pass on Go's bare errors. From any other server, these words may as well be a gateway's.
_OLLAMA_REFUSED = re.compile(
    r"""XML\ syntax\ error | Glimmer
    | ^(failed\ to\ parse\ JSON | xml: | EOF$ | tool\ '.*'\ not\ found | invalid\ character
      | unexpected\ end\ of\ JSON | json:\ cannot\ unmarshal)""",
    re.VERBOSE,
)


class NotFound(LabError):
    """The server has no such model."""


class Unauthorized(LabError):
    """The server wants another key."""


class Forbidden(LabError):
    """The server refuses the request, for want of a key or for a reason of its own."""


class TooLong(LabError):
    """The prompt does not fit the context window."""


class TemplateFailed(Outage):
    """The server could not render the prompt."""


class CallRefused(Outage):
    """The server's parser rejected what the model wrote. In a reply, that is the model's outcome."""


class OutOfQuota(LabError):
    """The account has no credit left, which no wait will mend."""


def failure(status: int, error: Any, is_ollama: bool = False) -> Exception:
    fields = error if isinstance(error, dict) else {}
    message, codes = mended(str(fields.get("message") or error)), [fields.get("code"), fields.get("type")]
    if status == 402 or "insufficient_quota" in [*codes, message]:
        return OutOfQuota(f"The account's quota is used up. Add credit, and run again to resume. {message}")
    if _TOO_LONG.search(message):
        return TooLong(message)
    if "template:" in message and status >= 500:  # Go's prefix
        return TemplateFailed(message)
    is_refusal = _CALL_REFUSED.search(message) or (is_ollama and _OLLAMA_REFUSED.search(message))
    if "tool_use_failed" in codes or (is_refusal and status == 500):
        return CallRefused(message)
    if status >= 500 or status in (408, 429):
        return Outage(f"HTTP {status}: {message}")
    kinds = {401: Unauthorized, 403: Forbidden, 404: NotFound}
    return ToolsUnsupported(message) if "not support tools" in message else kinds.get(status, LabError)(message)


@contextmanager
def reading_reply() -> Iterator[None]:
    """Around code that takes a reply apart, so that it can assume the protocol."""
    try:
        yield
    except LabError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = redacted(f"{type(error).__name__}: {error}").partition("\n")[0][:300]
        raise Outage(f"The reply is not in the server's protocol ({cause})") from None
