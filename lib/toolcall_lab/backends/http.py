"""Sends JSON over HTTP for every back end, and retries an outage: a failure that may not recur."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import chain
from typing import Any

import httpx
from tenacity import retry, retry_if_exception, stop_after_attempt

from toolcall_lab.backends.addresses import public_address
from toolcall_lab.backends.failures import ServerRejectedCall, failure, reading_reply
from toolcall_lab.backends.strings import each_text, with_whole_characters
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json
from toolcall_lab.redaction import hide_in_request_log, redacted

TIMEOUT_SECONDS = 600.0
MAX_PAUSE_SECONDS = 120  # a server that asks for more is left for the next run
MAX_ERROR_BYTES = 100_000
_LINES_WITHOUT_JSON = (b":", b"event:", b"id:", b"retry:", b"[DONE]")  # in a stream of server-sent events
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")

_tls_context = cache(httpx.create_ssl_context)  # slow to build


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Outage) and error.retry_after <= MAX_PAUSE_SECONDS


def _pause_seconds(attempt: Any) -> float:
    """Returns half a second, doubled with each attempt, or longer if the server asked for that."""
    return max(0.25 * 2**attempt.attempt_number, attempt.outcome.exception().retry_after)


# This decorator calls a function up to three times.
retry_outages = retry(
    retry=retry_if_exception(_is_worth_retrying),
    stop=stop_after_attempt(3),
    wait=_pause_seconds,
    reraise=True,
)


class JsonClient:
    """This client talks to one server. A timeout covers the whole reply, not each read."""

    is_ollama = False  # some of an error's words mean more from Ollama than from another server

    def __init__(self, url: httpx.URL, headers: Mapping[str, str] | None = None, *, trust_env: bool = True) -> None:
        hide_in_request_log()
        base = url.copy_with(query=None)  # httpx would put each path after the query
        self._http = httpx.Client(
            base_url=base,
            params=url.params,
            headers=headers,
            trust_env=trust_env,
            verify=_tls_context(),
        )
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self.shown = public_address(str(url))  # the address for messages and records

    def call(self, method: str, path: str, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Json:
        """Returns the reply to one request. `payload` is passed on to httpx."""
        with _noting_in_errors(payload.get("json")):
            reply = b"".join(self._blocks(method, path, timeout, **payload))
            return self._decode(reply or b"{}")

    def stream(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Iterator[Json]:
        """Posts a request, and yields the chunks of its reply, which is in JSON Lines or server-sent events."""
        with _noting_in_errors(body):
            for data in chunks_as_text(self._blocks("POST", path, timeout, json=body, **payload)):
                yield self._decode(data)

    def chunks(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Iterator[Json]:
        """Yields the chunks of a reply if the request asks for a stream, and otherwise the whole reply as one."""
        if body.get("stream"):
            yield from self.stream(path, body, timeout, **payload)
        else:
            yield self.call("POST", path, timeout, json=body, **payload)

    def _blocks(self, method: str, path: str, timeout: float, **payload: Any) -> Iterator[bytes]:
        """Yields the bytes of a successful reply as they arrive, and raises for any other."""
        if "json" in payload:
            payload["json"] = each_text(payload["json"], with_whole_characters)
        deadline = time.monotonic() + timeout
        limits = httpx.Timeout(timeout, connect=min(timeout, 10))
        error_body = b""
        try:
            with self._http.stream(method, path, timeout=limits, **payload) as response:
                for block in response.iter_bytes():
                    if time.monotonic() > deadline:
                        raise Outage(f"Timeout: no complete reply within {timeout:g} s")
                    if response.is_success:
                        yield block
                    else:
                        error_body = (error_body + block)[:MAX_ERROR_BYTES]
        except httpx.RequestError as error:
            raise Outage(f"{type(error).__name__}: {error}") from None

        if not response.is_success:
            refusal = failure(response.status_code, error_in(error_body), self.is_ollama)
            if isinstance(refusal, Outage):
                refusal.retry_after = _retry_after(response.headers)
            raise refusal

    @reading_reply()
    def _decode(self, data: bytes) -> Json:
        """Returns a reply or a chunk of one, and raises the error that it reports, if any."""
        try:
            # A token may end in mid-character. Its bytes are kept, so that they can be joined to the next.
            reply = json.loads(data.decode("utf-8-sig", "surrogateescape"))
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) or b'"arguments"' not in data:
                raise Outage(f"The reply is not JSON: {error}") from None
            raise ServerRejectedCall("The call is nested too deeply, or has a number with too many digits.") from None

        if reply.get("error"):
            status = reply.get("status")
            if not isinstance(status, int):
                status = 500
            raise failure(status, reply["error"], self.is_ollama)
        return reply


def chunks_as_text(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the JSON of each chunk in a stream of JSON Lines or of server-sent events."""
    unfinished_line = b""
    # httpx's iter_lines would also split at Unicode line separators inside a model's text.
    for block in chain(blocks, [b"\n"]):
        *lines, unfinished_line = (unfinished_line + block).split(b"\n")
        for line in lines:
            data = line.removeprefix(b"data:").strip()
            if data and not data.startswith(_LINES_WITHOUT_JSON):
                yield data


@contextmanager
def _noting_in_errors(body: Json | None) -> Iterator[None]:
    """Attaches a request's body to the error that its server reports, so that a diagnosis can vary that request."""
    try:
        yield
    except (LabError, Outage) as error:
        if error.status:
            error.refused_body = body
        raise


def error_in(body: bytes) -> Any:
    """Returns the `error` of a refusal in JSON, or the start of one in any other form."""
    try:
        return json.loads(body)["error"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return redacted(body.decode(errors="replace"))[:300]  # in this order, or half a key would be left


def _retry_after(headers: httpx.Headers) -> float:
    """Returns the seconds for which a server asks to be left alone."""
    milliseconds = headers.get("retry-after-ms", "")
    if _NUMBER.fullmatch(milliseconds):
        return float(milliseconds) / 1000
    seconds_or_date = headers.get("retry-after", "")
    if _NUMBER.fullmatch(seconds_or_date):
        return float(seconds_or_date)
    with suppress(ValueError):
        return parsedate_to_datetime(seconds_or_date).timestamp() - time.time()
    return 0
