"""The `diagnose` command, which finds out why one request goes wrong."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any, TextIO

import toolcall_lab as lab
from toolcall_lab import output_files
from toolcall_lab.cases.user_files.messages import read_messages
from toolcall_lab.cli.setups import setups_of
from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.json_reader import parse_json
from toolcall_lab.records import Message

_PASSED_ON = (
    *("request", "line", "tool_choice", "counter_prompt", "against"),
    *("samples", "store", "host", "timeout", "dry_tools"),
)


def diagnose(arguments: argparse.Namespace, out: TextIO) -> int:
    """Print the diagnosis, and write a minimal reproduction if it has one."""
    if not arguments.request and (arguments.say is None or arguments.expect is None):
        raise LabError("Give --say and --expect, or a recorded --request.")
    choices = {name: getattr(arguments, name) for name in _PASSED_ON}
    if arguments.checks:
        choices["checks"] = _read_part(arguments.checks, "checks")
    history = _read_history(arguments.history) if arguments.history else []
    say = arguments.say or ""
    if not say and history and history[-1].role == "user" and not history[-1].parts:
        say = history.pop().content
    [setup] = setups_of(arguments)
    if arguments.request and not arguments.model:
        setup = setup.but(model="")  # the request names its own
    if arguments.reproduction:
        output_files.check_file(_reproduction_path(arguments))

    diagnosis = lab.diagnose(setup.but(), arguments.tools or (), say, arguments.expect, history=history, **choices)
    print(json.dumps(diagnosis.as_json()) if arguments.json else diagnosis, file=out)
    if diagnosis.reproduction:
        path = _reproduction_path(arguments)
        output_files.write_file(path, diagnosis.reproduction)
        print(f"\nWrote a reproduction to {path}", file=sys.stderr)
    return 0


def _read_part(file: str, key: str) -> Any:
    """Read a JSON file that holds the wanted part alone, or under `key` beside the rest of a request."""
    content = parse_json(read_text(Path(file).expanduser()), file)
    if isinstance(content, dict):
        return content.get(key, content)
    return content


def _read_history(file: str) -> list[Message]:
    messages = _read_part(file, "messages")
    if not isinstance(messages, list):
        raise LabError(f'{file} must hold a list of messages, or {{"messages": [...]}}.')
    try:
        return list(read_messages(messages, keeps_details=True))
    except LabError as error:
        raise LabError(f"{file}, {error}") from None


def _reproduction_path(arguments: argparse.Namespace) -> Path:
    """Return the file that was named, or else one in the store that is not the user's."""
    if arguments.reproduction:
        return Path(arguments.reproduction).expanduser()
    paths = output_files.numbered(Path(arguments.store).expanduser() / "reproduction.md")
    return next(path for path in paths if not output_files.is_users(path))
