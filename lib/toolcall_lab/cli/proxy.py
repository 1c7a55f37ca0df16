"""The `proxy` command, which stands between any client and its server."""

import argparse
import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from toolcall_lab.backends.addresses import users_ollama
from toolcall_lab.proxy.app import log
from toolcall_lab.proxy.serving import ProxyServer


def proxy(arguments: argparse.Namespace, out: TextIO) -> int:
    """Say where the proxy listens, and serve until it is interrupted."""
    record = Path(arguments.record).expanduser() if arguments.record else None
    guard = None if arguments.guard == "none" else arguments.guard
    server = ProxyServer(arguments.host or users_ollama(), arguments.port, arguments.listen, record, guard)
    if arguments.json:
        print(json.dumps({"url": server.url}), file=out, flush=True)
    else:
        print(f"Passing requests on to {server.server}. Stop with Ctrl-C.", file=out)
        print(f"Give an Ollama client {server.url} and an OpenAI client {server.url}/v1", file=out)
        if guard:
            print("The guard checks each reply to a request that offers tools.", file=out)
        print(f"Chats are recorded in {record}" if record else "Nothing is recorded.", file=out, flush=True)

    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    with suppress(KeyboardInterrupt):
        server.serve()
    return 0
