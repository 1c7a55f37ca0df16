"""Name setups by what differs between them."""

import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from langchain_core.runnables import Runnable

from toolcall_lab.agent.styles import guarded
from toolcall_lab.errors import LabError
from toolcall_lab.prompts import catalog
from toolcall_lab.records import Json, Setup, digest

Model = Setup | str | Runnable | Callable[..., Any]
Setups = Model | Iterable[Model]


def labelled(setups: Setups, system_names: Mapping[str, str] = {}) -> list[Setup]:
    """Give each unlabelled setup a label made of the factors in which the setups differ."""
    given = setups if isinstance(setups, Iterable) and not isinstance(setups, Setup | str | Runnable) else [setups]
    distinct = list(dict.fromkeys(_with_files_read(each) if isinstance(each, Setup) else Setup(each) for each in given))
    if not distinct:
        raise LabError("There are no setups to run.")
    factors = [factor_names(setup, system_names) for setup in distinct]
    names = list(dict.fromkeys(name for chosen in factors for name in chosen))
    varying = [name for name in names if len({chosen.get(name) for chosen in factors}) > 1]
    varying = varying or ["wording" if distinct[0].wording else "model"]
    plain = "no guard" if "guard" in varying else "default"
    named = [
        setup.model_copy(update={"label": setup.label or " / ".join(filter(None, map(chosen.get, varying))) or plain})
        for setup, chosen in zip(distinct, factors, strict=True)
    ]
    if repeated := [label for label, count in Counter(setup.label for setup in named).items() if count > 1]:
        raise LabError(f"Different setups share the label {repeated[0]!r}. Give each its own `label` or file name.")
    return named


def _with_files_read(setup: Setup) -> Setup:
    """A record then holds a file's content, not its path, and an edited file is another setup even offline."""
    for factor, read, built_in in [
        ("template", catalog.template, catalog.TEMPLATES),
        ("wording", catalog.wording, catalog.WORDINGS),
        ("guard", guarded.stated_settings, [guarded.DEFAULT]),
    ]:
        given = getattr(setup, factor)
        if isinstance(given, str) and given not in built_in and os.path.isfile(os.path.expanduser(given)):
            with suppress(LabError):  # the runner reports it, and spares the other setups
                setup = setup.model_copy(update={factor: read(given)})  # type: ignore[operator]
    return setup


def _system_name(text: str) -> str:
    """Long prompts often begin alike."""
    opening = textwrap.shorten(text, 24, placeholder="")
    return f"system={text or 'none'}" if opening == text else f"system={opening}... {digest(text)[:6]}"


def _guard_name(given: str | Json | None) -> str:
    if not isinstance(given, dict):
        return "" if given is None else "guard" if given == guarded.DEFAULT else f"guard={given}"
    changes = (
        f"{name}={value if isinstance(value, int | float) else digest(value)[:6]}" for name, value in given.items()
    )
    return f"guard={given['name']}" if "name" in given else " ".join(["guard", *changes])


def short_model_name(model: str) -> str:
    """The name without the owner of its Hugging Face repository."""
    return model.rsplit("/", 1)[-1] if model.startswith("hf:") else model


def factor_names(setup: Setup, system_names: Mapping[str, str] = {}) -> dict[str, str]:
    """A short name for the value of each of the setup's factors."""

    def name_of(factor: Any) -> str:
        return getattr(factor, "name", factor or "")

    return {
        "model": short_model_name(setup.model),
        "template": name_of(setup.template),
        "wording": name_of(setup.wording),
        "system": "" if setup.system is None else system_names.get(setup.system) or _system_name(setup.system),
        "guard": _guard_name(setup.guard),
        "agent": setup.agent,
        "max_steps": f"max_steps={setup.max_steps}",
        **{name: f"{name}={value}" for name, value in setup.options.items()},
    }
