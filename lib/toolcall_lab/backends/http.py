"""What every server's client shares: JSON over HTTP, with each failure given its kind where it enters."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from toolcall_lab.errors import LabError, Outage, ToolsUnsupported
from toolcall_lab.records import Json

TIMEOUT_SECONDS = 600.0
# Servers give these no codes, so their words are read here and nowhere else.
_TOO_LONG = re.compile(r"(exceeds|longer than) the (available )?context (length|size)")
_CALL_REFUSED = re.compile(
    r"""error\ parsing\ tool\ call | invalid\ tool\ call\ arguments | XML\ syntax\ error | Glimmer
    | Failed\ to\ parse\ input\ at\ pos | output\ that\ does\ not\ match\ the\ expected
    | ^(failed\ to\ parse\ (JSON|XML|Laguna|function\ call) | expected\ element\ type | xml: | EOF$
      | empty\ (function|Laguna\ tool\ call)\ name | mismatched\ arg_key | incomplete\ GLM\ tool\ call
      | tool\ '.*'\ not\ found | invalid\ character | unexpected\ end\ of\ JSON | json:\ cannot\ unmarshal)""",
    re.VERBOSE,
)

retry_outages = retry(
    retry=retry_if_exception_type(Outage),
    stop=stop_after_attempt(3),
    wait=wait_exponential(multiplier=0.5),
    reraise=True,
)

tls = cache(httpx.create_ssl_context)  # slow to build


class NotFound(LabError):
    """The server has no such model."""


class Unauthorized(LabError):
    """The server wants another key."""


class TooLong(LabError):
    """The prompt does not fit the context window."""


class TemplateFailed(Outage):
    """The server could not render the prompt."""


class CallRefused(Outage):
    """The server's parser rejected what the model wrote. In a reply, that is the model's outcome."""


def failure(status: int, error: Any) -> Exception:
    message = str(error.get("message", error) if isinstance(error, dict) else error)
    if _TOO_LONG.search(message):
        return TooLong(message)
    if "template:" in message and status >= 500:  # Go's prefix
        return TemplateFailed(message)
    if _CALL_REFUSED.search(message) and status >= 500:
        return CallRefused(message)
    if status >= 500 or status in (408, 429):
        return Outage(f"HTTP {status}: {message}")
    kinds = {401: Unauthorized, 404: NotFound}
    return ToolsUnsupported(message) if "not support tools" in message else kinds.get(status, LabError)(message)


def public_address(host: str) -> str:
    """Without the password that it may hold."""
    return re.sub(r"[^/]*@", "", host)


def as_url(host: str) -> httpx.URL:
    try:
        return httpx.URL(host if "://" in host else f"http://{host}")
    except httpx.InvalidURL as error:
        raise LabError(f"The host is not a valid address: {error}") from None


class JsonClient:
    def __init__(self, url: httpx.URL, headers: Mapping[str, str] | None = None, *, trust_env: bool = True) -> None:
        self._http = httpx.Client(base_url=url, headers=headers, trust_env=trust_env, verify=tls())
        self.url = str(url.copy_with(userinfo=b"")).rstrip("/")

    @contextmanager
    def _open(self, method: str, path: str, timeout: float, **payload: Any) -> Iterator[httpx.Response]:
        try:
            limits = httpx.Timeout(timeout, connect=min(timeout, 10))
            with self._http.stream(method, path, timeout=limits, **payload) as response:
                if not response.is_success:
                    response.read()
                    try:
                        error = response.json()["error"]
                    except (ValueError, KeyError, TypeError):
                        error = response.text[:300]
                    raise failure(response.status_code, error)
                yield response
        except httpx.TransportError as error:
            raise Outage(f"{type(error).__name__}: {error}") from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Outage(f"The reply is not JSON: {error}") from error

    def call(self, method: str, path: str, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Json:
        with self._open(method, path, timeout, **payload) as response:
            return json.loads(response.read() or "{}")

    def stream(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Iterator[Json]:
        """The chunks of JSON Lines or of server-sent events. The timeout covers all of it, not each read."""
        deadline = time.monotonic() + timeout
        with self._open("POST", path, timeout, json=body, **payload) as response:
            pending = b""
            # Not iter_lines, which also splits at Unicode line separators inside model text.
            for block in response.iter_bytes():
                *lines, pending = (pending + block).split(b"\n")
                yield from _chunks(lines)
                if time.monotonic() > deadline:
                    raise Outage(f"Timeout: no complete reply within {timeout:g} s")
            yield from _chunks([pending])


def _chunks(lines: list[bytes]) -> Iterator[Json]:
    for line in (line.removeprefix(b"data:").strip() for line in lines):
        if line and not line.startswith((b":", b"event:", b"id:", b"retry:", b"[DONE]")):
            if (chunk := json.loads(line)).get("error"):
                raise failure(chunk.get("status", 500), chunk["error"])
            yield chunk
