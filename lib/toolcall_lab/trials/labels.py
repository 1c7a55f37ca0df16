"""Name setups by what differs between them."""

import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable

from toolcall_lab.agent.own.finding import own_agents
from toolcall_lab.errors import LabError
from toolcall_lab.guard.settings import DEFAULT as DEFAULT_GUARD
from toolcall_lab.guard.settings import stated_settings
from toolcall_lab.prompts import catalog
from toolcall_lab.records import Json, Setup, digest
from toolcall_lab.tools.making import as_tools, schema_of

Model = Setup | str | Runnable | Callable[..., Any]
Setups = Model | Iterable[Model]
# For each factor that may be a file: how to read one, and the names that are not files.
_FILE_READERS: dict[str, tuple[Callable[[str], Any], Iterable[str]]] = {
    "template": (catalog.template, catalog.TEMPLATES),
    "wording": (catalog.wording, catalog.WORDINGS),
    "guard": (stated_settings, [DEFAULT_GUARD]),
}


def labelled(setups: Setups, system_names: Mapping[str, str] = {}) -> list[Setup]:
    """Give each unlabelled setup a label made of the factors in which the setups differ.

    `system_names` has a short name, such as its file's, for the text of a system prompt.
    """
    distinct = list(dict.fromkeys(_with_files_read(setup) for setup in _as_setups(setups)))
    if not distinct:
        raise LabError("There are no setups to run.")
    factors = [factor_names(setup, system_names) for setup in distinct]
    _tell_tools_apart(distinct, factors)
    shown = _varying(factors)
    if not shown:
        shown = ["wording" if distinct[0].wording else "model"]
    named = [
        setup.model_copy(update={"label": setup.label or _label(own, shown)})
        for setup, own in zip(distinct, factors, strict=True)
    ]
    for label, count in Counter(setup.label for setup in named).items():
        if count > 1:
            raise LabError(f"Different setups share the label {label!r}. Give each its own `label` or file name.")
    return named


def _as_setups(given: Setups) -> list[Setup]:
    is_one = isinstance(given, Setup | str | Runnable) or not isinstance(given, Iterable)
    models: Any = [given] if is_one else given
    return [model if isinstance(model, Setup) else Setup(model) for model in models]


def _varying(factors: Sequence[dict[str, str]]) -> list[str]:
    names = dict.fromkeys(name for own in factors for name in own)
    return [name for name in names if len({own.get(name) for own in factors}) > 1]


def _label(factors: dict[str, str], shown: Sequence[str]) -> str:
    parts = [factors[name] for name in shown if factors.get(name)]
    if parts:
        return " / ".join(parts)
    return "no guard" if "guard" in shown else "default"


def _tell_tools_apart(setups: Sequence[Setup], factors: Sequence[dict[str, str]]) -> None:
    """Tools are named by their number. Where different lists have the same number, add a hash of each."""
    hashes = [_tools_hash(setup.listed_tools) for setup in setups]
    names = [own["tools"] for own in factors]
    if len(set(zip(names, hashes, strict=True))) > len(set(names)):
        for own, tools_hash in zip(factors, hashes, strict=True):
            own["tools"] = own["tools"] and f"{own['tools']} {tools_hash}"


def _tools_hash(tools: Sequence[Any]) -> str:
    return digest([tool if isinstance(tool, str) else schema_of(tool) for tool in tools])[:6]


def _with_files_read(setup: Setup) -> Setup:
    """Put each file's content in place of its path, so that an edited file is another setup, even offline."""
    for factor, (read, built_in_names) in _FILE_READERS.items():
        given = getattr(setup, factor)
        if isinstance(given, str) and given not in built_in_names and os.path.isfile(os.path.expanduser(given)):
            with suppress(LabError):  # the runner reports it, and spares the other setups
                setup = setup.model_copy(update={factor: read(given)})
    if setup.tools is None:
        return setup
    if own_agents([setup]):
        raise LabError(f"{setup.model} holds its own tools, so it takes none from a setup.")
    if isinstance(setup.tools, int):
        return setup
    return setup.model_copy(update={"tools": _tools_or_names(setup.tools)})


def _tools_or_names(given: Any) -> tuple[Any, ...]:
    """Text in a list is the name of one of the suite's tools. Anything else is made into tools."""
    if isinstance(given, str | Path) or not isinstance(given, Iterable) or isinstance(given, Mapping):
        return tuple(as_tools(given))
    tools: list[Any] = []
    for entry in given:
        tools += [entry] if isinstance(entry, str) else as_tools([entry])
    return tuple(tools)


def short_model_name(model: str) -> str:
    """The name without the owner of its Hugging Face repository."""
    return model.rsplit("/", 1)[-1] if model.startswith("hf:") else model


def factor_names(setup: Setup, system_names: Mapping[str, str] = {}) -> dict[str, str]:
    """A short name for the value of each of the setup's factors."""
    return {
        "model": short_model_name(setup.model),
        "engine": setup.engine or "ollama",
        "template": _name_of(setup.template),
        "wording": _name_of(setup.wording),
        "system": _system_name(setup.system, system_names),
        "tools": _tools_name(setup.tools),
        "guard": _guard_name(setup.guard),
        "context": setup.as_json(include={"context"}).get("context", ""),
        "agent": setup.agent,
        "max_steps": f"max_steps={setup.max_steps}",
        **{name: f"{name}={value}" for name, value in setup.options.items()},
    }


def _tools_name(tools: Sequence[Any] | int | None) -> str:
    if tools is None:
        return ""
    return number_of_tools(tools if isinstance(tools, int) else len(tools))


def number_of_tools(count: int) -> str:
    return "1 tool" if count == 1 else f"{count} tools"


def _name_of(template_or_wording: Any) -> str:
    return getattr(template_or_wording, "name", template_or_wording or "")


def _system_name(text: str | None, system_names: Mapping[str, str]) -> str:
    if text is None:
        return ""
    if text in system_names:
        return system_names[text]
    opening = textwrap.shorten(text, 24, placeholder="")
    if opening == text:
        return f"system={text or 'none'}"
    return f"system={opening}... {digest(text)[:6]}"  # long prompts often begin alike


def _guard_name(guard: str | Json | None) -> str:
    if guard is None:
        return ""
    if guard == DEFAULT_GUARD:
        return "guard"
    if isinstance(guard, str):
        return f"guard={guard}"
    if "name" in guard:
        return f"guard={guard['name']}"
    settings = [f"{name}={_setting_name(value)}" for name, value in guard.items()]
    return " ".join(["guard", *settings])


def _setting_name(value: Any) -> str:
    return str(value) if isinstance(value, int | float) else digest(value)[:6]
