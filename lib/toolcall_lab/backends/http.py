"""What every server's client shares: JSON over HTTP, with each failure given its kind where it enters."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import chain
from typing import Any

import httpx
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt

from toolcall_lab.backends.addresses import public_address
from toolcall_lab.backends.failures import CallRefused, failure, reading_reply
from toolcall_lab.backends.strings import each_text, mended
from toolcall_lab.errors import Outage
from toolcall_lab.records import Json
from toolcall_lab.redaction import hide_in_request_log, redacted

TIMEOUT_SECONDS = 600.0
MAX_PAUSE_SECONDS = 120  # a server that asks for more is left for the next run
MAX_ERROR_BYTES = 100_000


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
