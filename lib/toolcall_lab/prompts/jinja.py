"""Render Jinja chat templates as Hugging Face does, in a worker process that has limits on its time and memory."""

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
from toolcall_lab.prompts.jinja_worker import MAX_CHARACTERS, MAX_MEMORY, MAX_SECONDS, OVER_LIMIT
from toolcall_lab.records import Json, Message

_workers: dict[int, Popen[bytes]] = {}  # by the owner's process id, so that a fork starts its own
_worker_lock = Lock()
_unbounded_sources: set[str] = set()  # remembered, or a run would wait for the limit in every trial


class Refused(LabError):
    """The template turned the conversation down on purpose, with `raise_exception`."""


class Unbounded(LabError):
    """The template passed a limit, so there is no use in trying it on other conversations."""


def render(source: str, **values: Any) -> str:
    """Render a template with these variables. Raise `Refused`, `Unbounded` or another `LabError` if that fails."""
    with _worker_lock:
        outcome, text = OVER_LIMIT if source in _unbounded_sources else _ask_worker(source, values)
    if outcome == "rendered":
        return text
    if outcome == "refused":
        raise Refused(f"The Jinja template {text}")
    if outcome == "failed":
        raise LabError(f"The Jinja template {text}")
    _unbounded_sources.add(source)
    raise Unbounded(
        f"The Jinja template passed the limit of {MAX_SECONDS} seconds, {MAX_MEMORY // 10**6} MB of memory or "
        f"{MAX_CHARACTERS:,} characters for one prompt. Look for a loop or a value that grows without end."
    )


def render_chat(
    source: str, messages: Sequence[Message], tools: Sequence[Json], tokens: dict[str, str], think: Any = None
) -> str:
    """Render the prompt for a conversation. `tokens` are the model's special tokens, such as `bos_token`."""
    return render(
        source,
        messages=to_wire(messages),
        tools=list(tools) or None,
        add_generation_prompt=True,
        **tokens,
        **thinking_values(source, think),
    )


def switches(source: str) -> set[str]:
    """Name the variables with which a template turns reasoning on and off, such as `enable_thinking`."""
    in_tag = r"\{[%{][^}]*?(?<![\w.'\"])"  # inside {{ or {%, and neither an attribute nor a string
    not_assigned = r"\b(?!\s*=[^=])"
    return {name for name in SWITCHES if re.search(in_tag + name + not_assigned, source)}


def thinking_values(source: str, think: Any) -> Json:
    """Give the variables that pass the option `think` to a template. It is None, a boolean, or an effort: "low"."""
    if think is None:
        return {}
    values: Json = dict.fromkeys(switches(source), bool(think))
    if isinstance(think, str):
        values["reasoning_effort"] = think
    return values


def _ask_worker(source: str, values: Json) -> Sequence[str]:
    """Have the worker render a template. Return the outcome and its text, as `jinja_worker` describes them."""
    try:
        request = pickle.dumps((source, values))
    except RecursionError:
        return "failed", "cannot be given a conversation that is nested so deeply."
    worker = _running_worker()
    assert worker.stdin and worker.stdout
    reply = b""
    try:
        worker.stdin.write(request)
        worker.stdin.flush()
        reply = worker.stdout.readline()
    finally:
        if not reply:  # after an interrupt too, or the next render would be given this one's text
            _stop_worker()
    return json.loads(reply) if reply else OVER_LIMIT


def _running_worker() -> Popen[bytes]:
    worker = _workers.get(os.getpid())
    if worker is None or worker.poll() is not None:
        worker = _workers[os.getpid()] = Popen(
            [sys.executable, "-P", jinja_worker.__file__],
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # so that Ctrl-C does not reach it. It ends when its input closes
        )
    return worker


@atexit.register
def _stop_worker() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.kill()
        worker.communicate()
