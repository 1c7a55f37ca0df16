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
from toolcall_lab.records import Json, Message


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


@lru_cache(maxsize=32)
def _compiled(source: str) -> jinja2.Template:
    """With the settings and helpers that Hugging Face gives chat templates."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **style: json.dumps(value, **{"ensure_ascii": False, **style})
    environment.globals.update(raise_exception=_refuse, strftime_now=lambda form: datetime.now().strftime(form))
    # The `generation` tags only mark tokens for training.
    source = re.sub(r"(\{%-?\s*)generation\b", r"\1if true", source)
    return environment.from_string(re.sub(r"(\{%-?\s*)endgeneration\b", r"\1endif", source))


def render(source: str, **values: Any) -> str:
    try:
        return _compiled(source).render(**values)
    except jinja2.TemplateSyntaxError as error:
        raise LabError(f"The Jinja template has a syntax error on line {error.lineno}: {error.message}") from None
    except Exception as error:  # a template is a program, and can fail in any way
        raise LabError(f"The Jinja template failed: {type(error).__name__}: {error}") from None


def render_chat(source: str, messages: Sequence[Message], tools: Sequence[Json], tokens: dict[str, str]) -> str:
    return render(source, messages=to_wire(messages), tools=list(tools) or None, add_generation_prompt=True, **tokens)
