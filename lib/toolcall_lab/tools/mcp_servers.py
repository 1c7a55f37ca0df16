"""Start the MCP servers that a client's settings list, and ask each for its tools. No tool is ever called."""

import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO

import anyio

from toolcall_lab.backends.addresses import as_url
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.redaction import hide_variables, without_keys
from toolcall_lab.threads import in_background

SECONDS_FOR_A_SERVER = 120  # its first start may download it
_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[^}]+?)(?::-(?P<default>[^}]*))?\}")  # ${A}, ${env:A} or ${A:-default}


def servers_in(settings: Any) -> Json | None:
    """Return the servers by name, if this JSON is the settings of an MCP client."""
    match settings:
        case {"mcpServers": dict(servers)} | {"servers": dict(servers)}:
            return servers
    return None


def tools_of_servers(servers: Json, path: Path) -> list[Json]:
    """List the tools of every server that is not disabled, as MCP describes them."""
    if find_spec("mcp") is None:
        raise LabError(f'{path} lists MCP servers. To ask them for their tools: pip install "toolcall-lab[mcp]"')
    tools = []
    server_of: dict[str, str] = {}  # each tool's
    for name, server in servers.items():
        place = f"{path}: the MCP server {name}"
        if not isinstance(server, dict) or not (server.get("command") or server.get("url")):
            raise LabError(f"{place} needs a `command` or a `url`.")
        if server.get("disabled"):
            continue
        print(f"Asking the MCP server {name} for its tools.", file=sys.stderr)
        for tool in _tools_of(_with_variables(server, place), place):
            other = server_of.setdefault(tool["name"], name)
            if other != name:
                raise LabError(f'{place} has a tool {tool["name"]}, and so has {other}. Mark one server "disabled".')
            tools.append(tool)
    return tools


def _with_variables(value: Any, place: str) -> Any:
    """Put the environment's value in place of each ${NAME}."""

    def value_of(variable: re.Match[str]) -> str:
        known = {"workspaceFolder": os.getcwd(), "userHome": str(Path.home()), **os.environ}
        found = known.get(variable["name"], variable["default"])
        if found is None:
            raise LabError(f"{place} needs the variable {variable['name']}, which is not set.")
        return found

    if isinstance(value, dict):
        return {name: _with_variables(part, place) for name, part in value.items()}
    if isinstance(value, list):
        return [_with_variables(part, place) for part in value]
    return _VARIABLE.sub(value_of, value) if isinstance(value, str) else value


def _tools_of(server: Json, place: str) -> list[Json]:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            # In a thread of its own, since a notebook's already has an event loop.
            return in_background(anyio.run, _ask, server, log).result()
        except Exception as error:  # the SDK passes on those of its transports
            log.seek(0)
            end_of_log = log.read()[-2000:]
            message = f"{place} did not list its tools ({_cause(error)}). {end_of_log}"
            raise LabError(message.strip()) from None


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer within {SECONDS_FOR_A_SERVER} s"
    return f"{type(error).__name__}: {error}"


async def _ask(server: Json, log: TextIO) -> list[Json]:
    from mcp import Client  # an extra

    tools: list[Json] = []
    with anyio.fail_after(SECONDS_FOR_A_SERVER):
        async with Client(_transport(server, log)) as client:
            if client.server_capabilities.tools is None:  # it has only prompts or resources
                return []
            cursor = None
            while True:
                page = await client.list_tools(cursor=cursor)
                tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
                cursor = page.next_cursor
                if not cursor:
                    return tools


def _transport(server: Json, log: TextIO) -> Any:
    from mcp.client.sse import sse_client
    from mcp.client.stdio import StdioServerParameters, stdio_client

    if server.get("command"):
        variables = {name: str(value) for name, value in (server.get("env") or {}).items()}
        hide_variables(variables)
        arguments = [str(argument) for argument in server.get("args") or []]
        without_keys(dict(pairwise(part for argument in arguments for part in argument.split("=", 1))))  # --token KEY
        parameters = StdioServerParameters(
            command=server["command"], args=arguments, env=variables, cwd=server.get("cwd")
        )
        return stdio_client(parameters, errlog=log)

    headers = server.get("headers") or {}
    without_keys(headers)  # this makes their keys known, so that no error shows one
    url = str(as_url(server["url"]))
    if server.get("type") == "sse" or url.endswith("/sse"):
        return sse_client(url, headers)
    return _over_http(url, headers)


@asynccontextmanager
async def _over_http(url: str, headers: Json) -> AsyncIterator[Any]:
    import httpx2  # the SDK's own HTTP client
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(headers=headers, timeout=SECONDS_FOR_A_SERVER) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams
