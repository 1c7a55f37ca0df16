"""Guess how a Jinja template's model writes its calls, so that the repair can show it its earlier calls as text.

A syntax is the text around the names and the arguments of two calls. The loop in replay.jinja writes calls with it.

    [{"name": "    f       ", "arguments":     {"a": 1}    }, {"name": "    g  ...  {"b": 2}    }]
    before                 middle                          between                              after
"""

import json
import re
from functools import partial

from toolcall_lab.families.family import FAMILIES, recognise
from toolcall_lab.lint.question_rules import MARKER
from toolcall_lab.lint.specimens import (
    ARGUMENT,
    CALLED_NAME,
    DIALECTS,
    FORMS,
    ID_PREFIX,
    PLAIN,
    QUESTION,
    SECOND_NAME,
    Form,
    Render,
    first_replayed,
    try_render,
)
from toolcall_lab.records import Json

_PYTHON_SYNTAX = {"before": "[", "middle": "(", "between": "), ", "after": ")]", "pythonic": True}
_SEPARATE_TURNS: Json = {}  # no syntax: the text and the calls become a turn each, for the template to write
# The two made-up calls from which a syntax is read.
_NAMES = (CALLED_NAME, SECOND_NAME)
_ARGUMENTS = json.dumps({"harbour": ARGUMENT})
_TWO_CALLS = re.compile(
    f"(?P<before>.*){CALLED_NAME}(?P<middle>.+){re.escape(_ARGUMENTS)}"
    f"(?P<between>.*){SECOND_NAME}(?P=middle){re.escape(_ARGUMENTS)}(?P<after>.*)",
    re.DOTALL,
)
# What a prompt's example of a call may look like.
_PYTHON_EXAMPLE = re.compile(r"\[\w+\(\w+=")  # [f(a=
_TAGS_EXAMPLE = re.compile(rf"(?:{MARKER.pattern})\s*\w*\s*<\w|<function=|<(?:arg_key|parameter)\b")  # <tool_call>f<a
_JSON_EXAMPLE = re.compile(
    r"""
    (?P<opening> <[^<>\s]+>\s* | \[[A-Z_]+\]\s* | \w*(?=\[) )?     # <tool_call>, [TOOL_CALLS] or a word before a list
    (?P<list> \[\s* )?
    \{ \s* ["']name["']: [^,{}]+ , \s*                             # {"name": NAME,
    ["'] (?P<key> arguments|parameters|args ) ["']:                # "arguments":
    (?: .*? \} [\s,.\]]*?                                          # the rest of the call,
        (?P<closing> \s* < (?: / | \|/ | \|\w+_end ) [^<>\s]+ > )  # and </tool_call>, <|/tool|> or <|tool_end|>
    )?
    """,
    re.VERBOSE,
)


def guess_syntaxes(source: str) -> list[Json]:
    """List the syntaxes worth trying for a template, the best first: its own, or else the one that it teaches."""
    render = partial(Form.render, source=source)
    if replayed := first_replayed(render, DIALECTS):
        own = _own_syntax(render, replayed)
        return [own, _SEPARATE_TURNS] if own else [_SEPARATE_TURNS]
    if not try_render(render, PLAIN):  # a template that fails may yet have a syntax of its own
        return []
    taught = _taught_syntax(source, try_render(render, QUESTION))
    return [taught] if taught else []


def _own_syntax(render: Render, replayed: Form) -> Json | None:
    """Read the syntax off a prompt with two calls. They stand where another prompt has the assistant's text."""
    only_text = FORMS["text"].but(calls=0, results=2)
    opening, text, closing = try_render(render, only_text).partition(str(only_text.content))
    prompt = try_render(render, replayed.but(calls=2, results=2))
    if text and prompt.startswith(opening) and prompt.endswith(closing):
        return _syntax_of(prompt.removeprefix(opening).removesuffix(closing))
    return None


def _taught_syntax(source: str, prompt: str) -> Json | None:
    """Find the syntax of the example in a prompt, or else that of its marker, such as <tool_call>, or of its family."""
    if _PYTHON_EXAMPLE.search(prompt):
        return _PYTHON_SYNTAX
    marker = MARKER.search(prompt)
    example = _JSON_EXAMPLE.search(prompt)
    if example and (example["opening"] or not marker):
        return _syntax_of_example(example)
    if _TAGS_EXAMPLE.search(prompt):  # the loop cannot write arguments in tags
        return None

    own_family = recognise(source)
    families = [own_family] if own_family else []
    if marker:
        families = [family for family in [*families, *FAMILIES.values()] if family.calls.marker == marker[0]]
    for family in families:
        if not family.calls.form:  # so its calls are JSON objects
            return _syntax_of(family.calls.write((name, _ARGUMENTS) for name in _NAMES))
    if marker:  # no family writes JSON after it, so take it for a tag around each call
        closing = marker[0].replace("<", "</")
        return _taught_syntax(source, marker[0] + '{"name": "", "arguments": {}}' + closing)
    return None


def _syntax_of_example(example: re.Match[str]) -> Json | None:
    """Write the two made-up calls in the manner of an example, and read the syntax off them."""
    calls = [f'{{"name": "{name}", "{example["key"]}": {_ARGUMENTS}}}' for name in _NAMES]
    if example["list"]:
        calls = ["[" + ", ".join(calls) + "]"]
    opening = example["opening"] or ""
    closing = example["closing"] or ""
    return _syntax_of("\n".join(opening + call + closing for call in calls))


def _syntax_of(two_calls: str) -> Json | None:
    """Read the syntax off the two made-up calls. There is none if their arguments are not JSON, or they show ids."""
    found = _TWO_CALLS.fullmatch(two_calls)
    if not found or ID_PREFIX in two_calls:
        return None
    return found.groupdict()
