"""Render Jinja in its sandbox, as Hugging Face renders chat templates."""

import atexit
import json
import os
import pickle
import re
import sys
from collections.abc import Sequence
from subprocess import DEVNULL, PIPE, Popen
from threading import Lock
from typing import Any

from toolcall_lab.backends.messages import to_wire
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import SWITCHES
from toolcall_lab.prompts import jinja_worker
from toolcall_lab.prompts.jinja_worker import FIXED_DATE as FIXED_DATE
from toolcall_lab.prompts.jinja_worker import MAX_CHARACTERS, MAX_MEMORY, MAX_SECONDS
from toolcall_lab.records import Json, Message

_workers: dict[int, Popen[bytes]] = {}  # by the owner's process id, so that a fork starts its own
_turn = Lock()
_unbounded: set[str] = set()  # a run would otherwise wait for the limit in every trial


class Refused(LabError):
    """The template turned the conversation down on purpose, with `raise_exception`."""


class Unbounded(LabError):
    """The template passed a limit, so there is no use in trying it on other conversations."""


@atexit.register
def _stop_worker() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.kill()
        worker.communicate()


def _ask_worker(source: str, values: Json) -> list[str]:
    try:
        request, reply = pickle.dumps((source, values)), b""
    except RecursionError:
        return ["failed", "cannot be given a conversation that is nested so deeply."]
    worker: Any = _workers.get(os.getpid())
    if worker is None or worker.poll() is not None:
        command, path = (
            [sys.executable, "-P", jinja_worker.__file__],
            {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        # In a session of its own, Ctrl-C does not reach it. It ends when its input closes.
        worker = _workers[os.getpid()] = Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=os.environ | path, start_new_session=True
        )
    try:
        worker.stdin.write(request)
        worker.stdin.flush()
        reply = worker.stdout.readline()
    finally:
        if not reply:  # after an interrupt too, or the next render would be given this one's text
            _stop_worker()
    return json.loads(reply) if reply else ["unbounded", ""]


def render(source: str, **values: Any) -> str:
    with _turn:
        code, text = ["unbounded", ""] if source in _unbounded else _ask_worker(source, values)
    if code == "rendered":
        return text
    if code == "unbounded":
        _unbounded.add(source)
        raise Unbounded(
            f"The Jinja template passed the limit of {MAX_SECONDS} seconds, {MAX_MEMORY // 10**6} MB of memory or "
            f"{MAX_CHARACTERS:,} characters for one prompt. Look for a loop or a value that grows without end."
        )
    raise (Refused if code == "refused" else LabError)(f"The Jinja template {text}")


def switches(source: str) -> set[str]:
    """The variables with which the template turns reasoning on and off."""
    return {name for name in SWITCHES if re.search(rf"\{{[%{{][^}}]*?(?<![\w.'\"]){name}\b(?!\s*=[^=])", source)}


def render_chat(
    source: str, messages: Sequence[Message], tools: Sequence[Json], tokens: dict[str, str], think: Any = None
) -> str:
    values: Json = {"messages": to_wire(messages), "tools": list(tools) or None, "add_generation_prompt": True}
    return render(source, **values, **tokens, **thinking_values(source, think))


def thinking_values(source: str, think: Any) -> Json:
    if think is None:
        return {}
    return dict.fromkeys(switches(source), bool(think)) | (
        {"reasoning_effort": think} if isinstance(think, str) else {}
    )
