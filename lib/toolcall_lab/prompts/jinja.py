"""Render Jinja in its sandbox, as Hugging Face renders chat templates."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from toolcall_lab.backends.messages import to_wire
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import SWITCHES
from toolcall_lab.records import Json, Message

FIXED_DATE = datetime(2025, 7, 1, 12)  # today's would give one trial key another prompt every day


class Refused(LabError):
    """The template turned the conversation down on purpose, with `raise_exception`."""


def _refuse(message: str) -> NoReturn:
    raise Refused(f"The Jinja template refuses this conversation: {message}")


def _tojson(value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, **style: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, **style)


@lru_cache(maxsize=32)
def _compiled(source: str) -> jinja2.Template:
    """With the settings and helpers that Hugging Face gives chat templates."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = _tojson
    environment.globals.update(raise_exception=_refuse, strftime_now=FIXED_DATE.strftime)
    # The `generation` tags only mark tokens for training.
    source = re.sub(r"(\{%[-+]?\s*)generation\b", r"\1if true", source)
    return environment.from_string(re.sub(r"(\{%[-+]?\s*)endgeneration\b", r"\1endif", source))


def render(source: str, **values: Any) -> str:
    try:
        return _compiled(source).render(**values)
    except Refused:
        raise
    except jinja2.TemplateSyntaxError as error:
        raise LabError(f"The Jinja template has a syntax error on line {error.lineno}: {error.message}") from None
    except Exception as error:  # a template is a program, and can fail in any way
        raise LabError(f"The Jinja template failed: {type(error).__name__}: {error}") from None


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
