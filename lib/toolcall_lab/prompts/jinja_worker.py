"""The process in which Jinja renders. A template is a program, and only a process can be stopped whatever it does.

Each request on standard input is a pickled pair: the template's source, and its variables. Each answer is a line of
JSON with an outcome and a text: ["rendered", prompt], ["refused", why], ["failed", why] or ["unbounded", ""].
This file imports nothing of the kit, so that the process starts quickly.
"""

import faulthandler
import json
import pickle
import re
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

FIXED_DATE = datetime(2025, 7, 1, 12)  # today's date would give the same trial another prompt every day
MAX_SECONDS = 5
MAX_MEMORY = 500_000_000  # bytes
MAX_CHARACTERS = 10_000_000
OVER_LIMIT = ("unbounded", "")


class _Refusal(Exception):
    """The template called `raise_exception`."""


def _refuse(message: str) -> NoReturn:
    raise _Refusal(message)


def _tojson(value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, **style: Any) -> str:
    """Write JSON as Hugging Face's filter does. Jinja's own escapes HTML, and takes other arguments."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, **style)


@lru_cache(maxsize=32)
def _compile(source: str) -> jinja2.Template:
    """Compile a template in Jinja's sandbox, with the settings and helpers that Hugging Face gives chat templates."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = _tojson
    environment.globals.update(raise_exception=_refuse, strftime_now=FIXED_DATE.strftime)
    # {% generation %} only marks tokens for training, so it becomes a block that always prints.
    source = re.sub(r"(\{%[-+]?\s*)generation\b", r"\1if true", source)
    source = re.sub(r"(\{%[-+]?\s*)endgeneration\b", r"\1endif", source)
    return environment.from_string(source)


def _render(source: str, values: dict[str, Any]) -> tuple[str, str]:
    try:
        return "rendered", _compile(source).render(**values)
    except _Refusal as error:
        return "refused", f"refuses this conversation: {error}"
    except jinja2.TemplateSyntaxError as error:
        return "failed", f"has a syntax error on line {error.lineno}: {error.message}"
    except MemoryError:
        return OVER_LIMIT
    except Exception as error:  # a template can fail in any way
        return "failed", f"failed: {type(error).__name__}: {error}"


def _serve() -> None:
    """Answer requests until the input closes. A render that takes too long ends the process with no answer."""
    with suppress(ImportError, ValueError):  # not every system has this limit, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        source, values = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)  # it fires even inside one long operation
        outcome, text = _render(source, values)
        faulthandler.cancel_dump_traceback_later()
        if len(text) > MAX_CHARACTERS:
            outcome, text = OVER_LIMIT
        print(json.dumps([outcome, text]), flush=True)


if __name__ == "__main__":
    _serve()
