"""Read the descriptions of a tool and of its parameters from a Google-style docstring."""

import inspect
import re
import textwrap
from typing import Any

_ANY_HEADING = re.compile(r"^(?:Args|Returns|Raises|Examples?):", re.MULTILINE)
# "Args:", and the indented or blank lines below it.
_ARGS_SECTION = re.compile(r"^Args:\n((?:[ \t].*\n?|\n)*)", re.MULTILINE)
# Such as "city (str): Name of the city".
_ARGS_ENTRY = re.compile(
    r"""
    ^(\w+)                 # the parameter
    (?:[ ]\(.*?\))? :      # its type, which may be left out
    (.* (?:\n[ \t].*)*)    # its description, which may go on in indented lines
    """,
    re.MULTILINE | re.VERBOSE,
)


def read_docstring(function: Any) -> tuple[str, dict[str, str]]:
    """Return the text before the first section, and the description of each parameter that is listed under Args."""
    docstrings = _docstrings_of(function)
    if not docstrings:
        return "", {}
    summary = _ANY_HEADING.split(docstrings[0])[0].strip()
    section = "".join(_ARGS_SECTION.findall("\n".join(docstrings)))
    entries = _ARGS_ENTRY.findall(textwrap.dedent(section))
    return summary, {name: " ".join(text.split()) for name, text in entries}


def _docstrings_of(function: Any) -> list[str]:
    """List a function's docstring, or those of a callable object's class and of its `__call__`."""
    kind = type(function)
    texts = [inspect.getdoc(function)]
    if callable(function) and inspect.isfunction(kind.__call__):
        texts.append(inspect.cleandoc(kind.__call__.__doc__ or ""))
    # A dataclass with no docstring is given its signature as one.
    return [text for text in texts if text and not text.startswith(f"{kind.__name__}(")]
