"""Answer a chat request through the guard, in the protocol of its client."""

import json
import logging
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass, field

import anyio
import httpx

from toolcall_lab.backends.failures import failure, reading_reply
from toolcall_lab.backends.http import error_in
from toolcall_lab.backends.protocols import OLLAMA, ChatProtocol
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.guard.decision import decide
from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import Settings, settings_of
from toolcall_lab.proxy import chats
from toolcall_lab.proxy.relay import BAD_GATEWAY
from toolcall_lab.records import Json, Step
from toolcall_lab.redaction import redacted

Post = Callable[[bytes], Coroutine[None, None, httpx.Response]]  # sends a body to the server, and reads the reply
_OTHER_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
log = logging.getLogger("toolcall_lab.proxy")


@dataclass
class GuardedChat:
    """One request of a client's that offers tools."""

    body: Json
    request: Request
    protocol: ChatProtocol
    settings: Settings
    post: Post
    notes: list[str] = field(default_factory=list)  # what the guard did
    _last_response: httpx.Response | None = None
    _last_step: Step | None = None

    @classmethod
    def of(cls, content: bytes, protocol: ChatProtocol, stated: Json, post: Post) -> "GuardedChat | None":
        """Return None for a request that has nothing to guard, or that is left for its server to refuse."""
        try:
            body = json.loads(content)
            if not body.get("tools"):
                return None
            if not body.get("messages") or body.get("_debug_render_only"):  # Ollama only loads, or shows the prompt
                return None
            settings = settings_of(stated, str(body.get("model")))
            return cls(body, chats.request_of(body), protocol, settings, post)
        except _OTHER_SHAPE:
            log.warning("A request is passed on unguarded, since its messages or tools are in no form that is known.")
            return None

    async def respond(self) -> httpx.Response:
        """Return the response for the client. If the server refused, it is the server's own."""
        if self.body.get("n") not in (None, 1):
            return self._error(400, "The guard checks one reply at a time. Leave out `n`.")
        try:
            # The thread waits for the model, so there is no reason to make it wait for other such threads.
            step = await anyio.to_thread.run_sync(
                decide, self.request, self._ask, self.settings, limiter=anyio.CapacityLimiter(1)
            )
        except httpx.TransportError:
            raise
        except (LabError, Outage) as error:
            if error.status and self._last_response is not None and not self._last_response.is_success:
                return _as_it_came(self._last_response)
            return self._error(BAD_GATEWAY, f"The guard gives no reply. {error}")
        except Exception as error:  # an unchecked call must never get through
            log.error("The guard failed: %s", type(error).__name__)
            return self._error(500, redacted(f"The guard failed, so it gives no reply: {error!r}"))
        self.notes += step.guard
        return self._delivered(step)

    def _ask(self, request: Request) -> Step:
        """Send one of the guard's requests. This runs in the guard's thread, and ends if the client hangs up."""
        body = chats.body_for(request, self.body, self.protocol)
        response = anyio.from_thread.run(self.post, json.dumps(body).encode())
        if request.is_aside:
            return self.protocol.read(body, self._chunks(response))
        self._last_response = response  # the client's is made from it
        self._last_step = self.protocol.read(body, self._chunks(response))
        return self._last_step

    def _chunks(self, response: httpx.Response) -> Iterator[Json]:
        """Yield the whole reply, or raise. A reader takes a parser's refusal of a call for the model's mistake."""
        if not response.is_success:
            raise failure(response.status_code, error_in(response.content), is_ollama=self.protocol is OLLAMA)
        with reading_reply():
            reply = _json_of(response)
            if reply.get("error"):  # some gateways report one with status 200
                raise Outage(f"The server says: {error_in(response.content)}")
        yield reply

    def _delivered(self, step: Step) -> httpx.Response:
        assert self._last_response is not None and self._last_step is not None
        if not self._last_response.is_success:
            return _as_it_came(self._last_response)
        reply = _json_of(self._last_response)
        if not self.body.get("logprobs"):
            reply = self.protocol.without_logprobs(reply)
        if step.request != self._last_step.request:  # the guard has made a step of its own
            reply = self.protocol.with_message(reply, step)
        if self.protocol.options_in(self.body)["stream"]:
            return _response(200, self.protocol.stream_type, self.protocol.as_stream(reply, self.body))
        return _response(200, "application/json", json.dumps(reply).encode())

    def _error(self, status: int, message: str) -> httpx.Response:
        self.notes.append(message)
        return _response(status, "application/json", json.dumps(self.protocol.error(message, status)).encode())


def _json_of(response: httpx.Response) -> Json:
    return json.loads(response.content.decode(errors="replace"))  # a token may end in mid-character


def _as_it_came(response: httpx.Response) -> httpx.Response:
    return httpx.Response(response.status_code, headers=response.headers, stream=httpx.ByteStream(response.content))


def _response(status: int, content_type: str, content: bytes) -> httpx.Response:
    return httpx.Response(status, headers={"content-type": content_type}, stream=httpx.ByteStream(content))
