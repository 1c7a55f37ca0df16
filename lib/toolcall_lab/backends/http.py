"""What every server's client shares: JSON over HTTP, with each failure given its kind where it enters."""

import json
import re
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import chain
from typing import Any

import httpx
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt

from toolcall_lab.backends.messages import each_text, mended
from toolcall_lab.errors import LabError, Outage, ToolsUnsupported
from toolcall_lab.records import Json, digest
from toolcall_lab.redaction import hide, hide_in_request_log, redacted, suspect

TIMEOUT_SECONDS = 600.0
MAX_PAUSE_SECONDS = 120  # a server that asks for more is left for the next run
MAX_ERROR_BYTES = 100_000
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


def _pause(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
    return max(0.25 * 2**state.attempt_number, asked)


retry_outages = retry(
    retry=retry_if_exception(lambda error: isinstance(error, Outage) and error.retry_after <= MAX_PAUSE_SECONDS),
    stop=stop_after_attempt(3),
    wait=_pause,
    reraise=True,
)

tls = cache(httpx.create_ssl_context)  # slow to build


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


def public_address(host: str) -> str:
    """Without the password, path or query, any of which may be a key."""
    scheme, place, rest = re.findall(r"(?s)^(\w+://)?(?:[^/?]*@)?([^/?#]*)/?(.*)", host)[0]
    return scheme + place + (f"/#{digest(rest)[:6]}" if rest else "")  # which tells such hosts apart


def as_url(host: str) -> httpx.URL:
    try:
        url = httpx.URL(host if "://" in host else f"http://{host}")
    except httpx.InvalidURL as error:  # it goes on to quote a part, which may be of a password
        raise LabError(f"The host is not a valid address: {str(error).partition(':')[0]}.") from None
    hide(url.password or url.username)
    for part in url.path.split("/"):
        suspect(part, after="/")
    for name, value in url.params.items():
        suspect(value or name, after="=" if value else "?")
    hide(b64encode(f"{url.username}:{url.password}".encode()).decode())  # as the Authorization header has them
    return url


class JsonClient:
    """A timeout covers the whole reply, not each read."""

    is_ollama = False

    def __init__(self, url: httpx.URL, headers: Mapping[str, str] | None = None, *, trust_env: bool = True) -> None:
        hide_in_request_log()
        base = url.copy_with(query=None)  # httpx would put each path after the query
        self._http = httpx.Client(base_url=base, params=url.params, headers=headers, trust_env=trust_env, verify=tls())
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self.shown = public_address(str(url))

    def _blocks(self, method: str, path: str, timeout: float, **payload: Any) -> Iterator[bytes]:
        deadline, refusal = time.monotonic() + timeout, b""
        if "json" in payload:
            payload["json"] = each_text(payload["json"], mended)
        try:
            limits = httpx.Timeout(timeout, connect=min(timeout, 10))
            with self._http.stream(method, path, timeout=limits, **payload) as response:
                for block in response.iter_bytes():
                    if time.monotonic() > deadline:
                        raise Outage(f"Timeout: no complete reply within {timeout:g} s")
                    if response.is_success:
                        yield block
                    else:
                        refusal = (refusal + block)[:MAX_ERROR_BYTES]
        except httpx.RequestError as error:
            raise Outage(f"{type(error).__name__}: {error}") from None
        if not response.is_success:
            raise _refusal(response, refusal, self.is_ollama)

    def call(self, method: str, path: str, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Json:
        return _decoded(b"".join(self._blocks(method, path, timeout, **payload)) or b"{}", self.is_ollama)

    def stream(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Iterator[Json]:
        """The chunks of JSON Lines or of server-sent events."""
        pending = b""
        # Not iter_lines, which also splits at Unicode line separators inside model text.
        for block in chain(self._blocks("POST", path, timeout, json=body, **payload), [b"\n"]):
            *lines, pending = (pending + block).split(b"\n")
            for line in (line.removeprefix(b"data:").strip() for line in lines):
                if line and not line.startswith((b":", b"event:", b"id:", b"retry:", b"[DONE]")):
                    yield _decoded(line, self.is_ollama)


@reading_reply()
def _decoded(data: bytes, is_ollama: bool) -> Json:
    try:
        # A token may end in mid-character. `mended` joins it to the next.
        reply = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) or b'"arguments"' not in data:
            raise Outage(f"The reply is not JSON: {error}") from None
        raise CallRefused("The call is nested too deeply, or has a number with too many digits.") from None
    if reply.get("error"):
        raise failure(reply["status"] if isinstance(reply.get("status"), int) else 500, reply["error"], is_ollama)
    return reply


def _refusal(response: httpx.Response, body: bytes, is_ollama: bool) -> Exception:
    try:
        said = json.loads(body)["error"]
    except (ValueError, KeyError, TypeError, RecursionError):
        said = redacted(body.decode(errors="replace"))[:300]  # in this order, or half a key would be left
    error, asked = failure(response.status_code, said, is_ollama), response.headers.get("retry-after", "")
    if isinstance(error, Outage):
        with suppress(ValueError):
            error.retry_after = parsedate_to_datetime(asked).timestamp() - time.time()
        for value, unit in (asked, 1), (response.headers.get("retry-after-ms", ""), 0.001):
            if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
                error.retry_after = float(value) * unit
    return error
