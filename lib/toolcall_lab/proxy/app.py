"""The proxy as a web application: check a request, have it relayed or guarded, and record it if it is a chat."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import anyio
import httpx
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.proxy.access import why_refused
from toolcall_lab.proxy.guarding import GuardedChat
from toolcall_lab.proxy.recorder import Recorder
from toolcall_lab.proxy.relay import Relay, error_response, passed_on
from toolcall_lab.records import Json

MAX_BODY_BYTES = 50_000_000
CONNECT_SECONDS = 10  # a reply may take as long as its client will wait
_OTHER_CHAT_PATHS = ("/completions", "/responses", "/messages", "/generate")
log = logging.getLogger("toolcall_lab.proxy")


def make_app(server: httpx.URL, own_name: str, recorder: Recorder | None, guard: Json | None) -> Starlette:
    """Make the proxy for the server whose paths start at this address. `own_name` is the address that it listens on."""
    proxy = Proxy(server, own_name, recorder, guard)
    return Starlette(routes=[Route("/{path:path}", proxy)], lifespan=proxy.lifespan)


class Proxy:
    """Takes every request, whatever its method and path."""

    def __init__(self, server: httpx.URL, own_name: str, recorder: Recorder | None, guard: Json | None) -> None:
        self.server = server
        self.own_name = own_name
        self.recorder = recorder
        self.guard = guard  # the settings that the user stated, or None for no guard
        self._in_turn = anyio.CapacityLimiter(1)  # exchanges are recorded one at a time, in the order of their ends
        # It follows no redirect and heeds no HTTP_PROXY, so that chats reach the one server and no other.
        transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None, max_keepalive_connections=20))
        self.client = httpx.AsyncClient(transport=transport, trust_env=False)

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        async with self.client:
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if refusal := why_refused(request.headers, self.own_name):
            await error_response(request, 403, refusal)(scope, receive, send)
            return
        with suppress(ClientDisconnect):
            body = await _body_within_limit(request)
            if body is None:
                refusal = f"The request is larger than the proxy's limit of {MAX_BODY_BYTES:,} bytes."
                await error_response(request, 413, refusal)(scope, receive, send)
                return
            await self._relay(request, body, send)

    async def _relay(self, request: Request, body: bytes, send: Send) -> None:
        path = request.scope["path"]
        is_chat = request.method == "POST" and path in BY_PATH
        relay = Relay(request, send, keeps_reply=is_chat and self.recorder is not None)
        guarded = None
        if is_chat and self.guard is not None:
            guarded = GuardedChat.of(body, BY_PATH[path], self.guard, partial(self._post_for_guard, request))

        began = time.monotonic()
        if guarded:
            await relay.run(guarded.respond)
        else:
            await relay.run(partial(self.client.send, self._outgoing(request, body), stream=True))
        if not is_chat:
            if (self.recorder or self.guard is not None) and path.endswith(_OTHER_CHAT_PATHS):
                log.warning("A request is passed on, but not recorded or guarded. Only %s are.", " and ".join(BY_PATH))
            return

        seconds = time.monotonic() - began
        notes = guarded.notes if guarded else []
        log.info("%s: %s after %.1f s", path, relay.status or "the client hung up", seconds)
        for note in notes:
            log.info("  guard: %s", ascii(note)[1:-1])  # a client chooses the names of its tools
        if self.recorder:
            await anyio.to_thread.run_sync(self.recorder.append, relay, body, seconds, notes, limiter=self._in_turn)

    async def _post_for_guard(self, request: Request, body: bytes) -> httpx.Response:
        """Send the client's request with another body, and read the whole reply."""
        outgoing = self._outgoing(request, body)
        outgoing.headers.update({"content-length": str(len(body)), "accept-encoding": "identity"})
        return await self.client.send(outgoing)

    def _outgoing(self, request: Request, body: bytes) -> httpx.Request:
        """Return the same request for the server. The client chooses only what follows the server's own path."""
        own_path, _, own_query = self.server.raw_path.partition(b"?")
        target = own_path.rstrip(b"/") + request.scope["raw_path"]
        if query := b"&".join(part for part in (own_query, request.scope["query_string"]) if part):
            target += b"?" + query
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        return httpx.Request(
            request.method,
            self.server,
            headers=passed_on(request.headers.raw),
            content=body,
            extensions={"target": target, "timeout": timeout.as_dict()},
        )


async def _body_within_limit(request: Request) -> bytes | None:
    """Read the body, or return None as soon as it is known to be too large."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)
