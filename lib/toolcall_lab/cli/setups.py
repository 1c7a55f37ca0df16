"""From flags to setups, and from a setup back to flags."""

import argparse
import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

import toolcall_lab as lab
from toolcall_lab.files import read_text
from toolcall_lab.records import Setup

_NAMED: list[str] = ["model", "template", "wording", "agent"]


def _listed(given: Any) -> list[Any]:
    """`run` takes several of what the other commands take one of."""
    return given if isinstance(given, list) else [] if given is None else [given]


def _crossed(choices: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def setups_of(arguments: argparse.Namespace) -> dict[Setup, list[str]]:
    """Every combination of the factors given, labelled, with the flags that state it alone."""
    from toolcall_lab.trials.labels import labelled  # slow to import, and `lint` needs none

    for text in filter(os.path.isfile, map(os.path.expanduser, _listed(arguments.system))):
        warning = f"--system sends the text {text!r}, which is a file's name. To send its content, use --system-file."
        print(f"Warning: {warning}", file=sys.stderr)
    files = {read_text(Path(file).expanduser()): file for file in _listed(arguments.system_file)}
    factors = {name: _listed(getattr(arguments, name, None)) for name in [*_NAMED, "guard"]}
    factors |= {"model": factors["model"] or [lab.DEFAULT_MODEL], "system": [*_listed(arguments.system), *files]}
    options: dict[str, list[Any]] = {}
    for name, value in arguments.option or []:
        options[name] = [*options.get(name, []), value] if arguments.command == "run" else [value]
    factors |= {"options": _crossed(options), "max_steps": _listed(getattr(arguments, "max_steps", None))}
    setups, flags = [], {}
    for chosen in _crossed({name: values for name, values in factors.items() if values}):
        stated = [(name, chosen[name]) for name in _NAMED if name in chosen]
        stated += [("option", f"{name}={json.dumps(value)}") for name, value in chosen["options"].items()]
        stated += [("system-file", files[chosen["system"]])] if chosen.get("system") in files else []
        setups.append(Setup(**chosen | {name: None for name in ("wording", "guard") if chosen.get(name) == "none"}))
        [read] = labelled(setups[-1])  # with its files read, as it will come back
        flags[read.factors_digest] = [part for name, text in stated for part in (f"--{name}", text)]
    return {setup: flags[setup.factors_digest] for setup in labelled(setups, files)}
