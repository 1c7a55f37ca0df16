"""Carry one request to the server, and its reply back to the client as it arrives."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field

import anyio
import httpx
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Send

from toolcall_lab.backends.protocols import OLLAMA, OPENAI, ChatProtocol
from toolcall_lab.redaction import redacted

BAD_GATEWAY = 502
# These concern one connection, and each of the proxy's two connections has its own.
_OF_ONE_CONNECTION = {
    *(b"connection", b"keep-alive", b"proxy-authorization", b"proxy-connection"),
    *(b"te", b"trailer", b"transfer-encoding", b"upgrade", b"expect", b"host"),
}
_STREAM_TYPES = (OPENAI.stream_type, OLLAMA.stream_type)
Headers = list[tuple[bytes, bytes]]
Respond = Callable[[], Awaitable[httpx.Response]]  # gets the response that the client is to have, still unread


def passed_on(headers: Headers) -> Headers:
    """Keep the headers that are meant for the other end."""
    return [(name, value) for name, value in headers if name.lower() not in _OF_ONE_CONNECTION]


def protocol_of(request: Request) -> ChatProtocol:
    """Return the protocol in which this request's client expects an error."""
    return OPENAI if request.scope["path"].startswith("/v1") else OLLAMA


def error_response(request: Request, status: int, message: str) -> JSONResponse:
    return JSONResponse(protocol_of(request).error(message, status), status)


@dataclass
class Relay:
    """One request on its way. Afterwards it holds what the client was sent."""

    request: Request
    send: Send
    keeps_reply: bool
    status: int | None = None  # None if the client hung up before the server answered
    headers: httpx.Headers = field(default_factory=httpx.Headers)
    reply: bytearray = field(default_factory=bytearray)  # empty unless it `keeps_reply`
    _is_between_lines: bool = True

    async def run(self, respond: Respond) -> None:
        """Pass the reply on until it ends or the client hangs up. Closing the connection stops the generation."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._cancel_on_hang_up, tasks.cancel_scope)
            try:
                await self._pass_reply_on(respond)
            except httpx.TransportError as error:
                await self._report(redacted(f"The proxy's server failed: {type(error).__name__}: {error}"))
            tasks.cancel_scope.cancel()

    async def _cancel_on_hang_up(self, scope: anyio.CancelScope) -> None:
        await self.request.receive()  # the body has been read, so the next message is the hang-up
        scope.cancel()

    async def _pass_reply_on(self, respond: Respond) -> None:
        async with aclosing(await respond()) as response:
            await self._start(response.status_code, passed_on(response.headers.raw))
            async for block in response.aiter_raw():
                await self._write(block)
        await self._write(b"", is_last=True)

    async def _report(self, message: str) -> None:
        """Tell the client of a server that is down, or that died in the middle of its reply."""
        protocol = protocol_of(self.request)
        if self.status is None:
            response = error_response(self.request, BAD_GATEWAY, message)
            await self._start(BAD_GATEWAY, response.raw_headers)
            await self._write(bytes(response.body), is_last=True)
        elif self._can_add_a_line():
            await self._write(protocol.stream_line(protocol.error(message, BAD_GATEWAY)), is_last=True)
        # Any other reply is left unfinished, which breaks the client's connection as the server's broke.

    def _can_add_a_line(self) -> bool:
        is_stream = self.headers.get("content-type", "").startswith(_STREAM_TYPES)
        is_plain = "content-length" not in self.headers and "content-encoding" not in self.headers
        return is_stream and is_plain and self._is_between_lines

    async def _start(self, status: int, headers: Headers) -> None:
        self.status = status
        self.headers = httpx.Headers(headers)
        await self.send({"type": "http.response.start", "status": status, "headers": headers})

    async def _write(self, block: bytes, *, is_last: bool = False) -> None:
        if self.keeps_reply:
            self.reply += block
        self._is_between_lines = block.endswith(b"\n")
        await self.send({"type": "http.response.body", "body": block, "more_body": not is_last})
