"""Make setups from the flags of a command. A setup is one model with one choice of template, wording and so on."""

import argparse
import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

from toolcall_lab.backends import DEFAULT_MODEL
from toolcall_lab.files import read_text
from toolcall_lab.records import Json, Setup
from toolcall_lab.trials.labels import labelled

_REPEATED_IN_FLAGS = ("model", "engine", "template", "wording", "agent")


def setups_of(arguments: argparse.Namespace) -> dict[Setup, list[str]]:
    """Return a labelled setup for every combination of the factors given, with the flags that state it alone."""
    system_files = {read_text(Path(file).expanduser()): file for file in _given(arguments, "system_file")}
    factors = {name: _given(arguments, name) for name in (*_REPEATED_IN_FLAGS, "guard")}
    factors["model"] = factors["model"] or [DEFAULT_MODEL]
    factors["system"] = [*_system_texts(arguments), *system_files]
    factors["options"] = _combinations(_option_values(arguments))
    factors["context"] = [] if arguments.context is None else [arguments.context]
    factors["max_steps"] = _given(arguments, "max_steps")

    setups = []
    flags = {}
    for chosen in _combinations(factors):
        setup = _setup(chosen)
        setups.append(setup)
        [with_files_read] = labelled(setup)  # reading its files changes its digest
        flags[with_files_read.factors_digest] = _flags(chosen, system_files)
    return {setup: flags[setup.factors_digest] for setup in labelled(setups, system_files)}


def _given(arguments: argparse.Namespace, name: str) -> list[Any]:
    """List a flag's values. `run` takes several where the other commands take one, or lack the flag."""
    given = getattr(arguments, name, None)
    if given is None:
        return []
    return given if isinstance(given, list) else [given]


def _system_texts(arguments: argparse.Namespace) -> list[str]:
    texts = _given(arguments, "system")
    for text in texts:
        if os.path.isfile(os.path.expanduser(text)):
            warning = f"Warning: --system sends the text {text!r}, which is a file's name."
            print(warning, "To send its content, use --system-file.", file=sys.stderr)
    return texts


def _option_values(arguments: argparse.Namespace) -> dict[str, list[Any]]:
    """Return the values of each sampling option. `run` tries them all, and the other commands take the last."""
    options: dict[str, list[Any]] = {}
    for name, value in _given(arguments, "option"):
        if arguments.command == "run":
            options.setdefault(name, []).append(value)
        else:
            options[name] = [value]
    return options


def _combinations(choices: dict[str, list[Any]]) -> list[Json]:
    """Return every way to choose one value for each name that has any."""
    choices = {name: values for name, values in choices.items() if values}
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def _setup(chosen: Json) -> Setup:
    switched_off = {name: None for name in ("wording", "guard") if chosen.get(name) == "none"}
    return Setup(**chosen | switched_off)


def _flags(chosen: Json, system_files: dict[str, str]) -> list[str]:
    """Return the flags with which `diagnose` takes the same setup."""
    flags = []
    for name in _REPEATED_IN_FLAGS:
        if name in chosen:
            flags += [f"--{name}", chosen[name]]
    for name, value in chosen["options"].items():
        flags += ["--option", f"{name}={json.dumps(value)}"]
    if chosen.get("system") in system_files:
        flags += ["--system-file", system_files[chosen["system"]]]
    return flags
