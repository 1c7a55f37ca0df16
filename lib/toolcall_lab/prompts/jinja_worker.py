"""The process in which Jinja renders. A template is a program, and only a process can be stopped whatever it does.

It imports nothing of the kit, so that it starts quickly.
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

FIXED_DATE = datetime(2025, 7, 1, 12)  # today's would give one trial key another prompt every day
MAX_SECONDS, MAX_MEMORY, MAX_CHARACTERS = 5, 500_000_000, 10_000_000


class _Refusal(Exception):
    pass


def _refuse(message: str) -> NoReturn:
    raise _Refusal(message)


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


def _outcome(source: str, values: dict[str, Any]) -> tuple[str, str]:
    try:
        code, text = "rendered", _compiled(source).render(**values)
    except _Refusal as error:
        code, text = "refused", f"refuses this conversation: {error}"
    except jinja2.TemplateSyntaxError as error:
        code, text = "failed", f"has a syntax error on line {error.lineno}: {error.message}"
    except MemoryError:
        return "unbounded", ""
    except Exception as error:  # a template can fail in any way
        code, text = "failed", f"failed: {type(error).__name__}: {error}"
    return (code, text) if len(text) <= MAX_CHARACTERS else ("unbounded", "")


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # not every system has this limit, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        request = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)  # it fires even inside one long operation
        outcome = _outcome(*request)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(outcome), flush=True)
