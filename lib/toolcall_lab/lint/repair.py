"""Mend a chat template that shows tools as something other than JSON, or never shows the model its earlier calls.

Each change to Jinja is a guess. It is kept only if it does its job on the made-up conversations of specimens.py.
"""

import json
import re
from functools import partial
from pathlib import Path

from toolcall_lab.lint.call_syntax import guess_syntaxes
from toolcall_lab.lint.specimens import FORMS, PLAIN, QUESTION, RESULT, Form, replays, try_render
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Template

_REPLAY_LOOP = Path(__file__).with_name("replay.jinja").read_text(encoding="utf-8")
_PYTHON_DICTIONARY = "'harbour': "  # how Python prints the made-up tool's parameter
# A Jinja expression whose value may be about to become text.
_PRINTED_VALUE = re.compile(
    r"""
    (?<![\w.]) [a-zA-Z_]                              # a variable,
    (?: [\w.] | \[[^][]*\] | \([^()]*\)               # with its attributes, indexes and arguments,
      | \s*\|\s* (?!string|join|e\b|escape) \w        # and the filters that make no text of it,
    )*+
    (?= \s* (?: -?[}%]\} | [~)]                       # before the end of a tag, a ~ or a bracket,
              | \|\s* (?:string|(?P<join>join)|e\b|escape)  # or before a filter that makes text
    ))
    """,
    re.VERBOSE,
)


def repair_template(template: str | Path | Template, *, as_in_2024: bool = False) -> Template:
    """Make a copy of a template that prints tools as JSON and, in Jinja, shows the model its earlier calls.

    A template with nothing to mend is returned itself. `as_in_2024` makes a Go template spell a tool out exactly as
    servers of December 2024 did.
    """
    template = catalog.template(template)
    if template.language == "go":
        return go_source.repair_template(template, as_in_2024=as_in_2024)
    source = _with_tools_as_json(template.source)
    source = _with_calls_replayed(source)
    if source == template.source:
        return template
    return Template(name=f"{template.name} (repaired)", source=source, language="jinja")


def _prompt(source: str, form: Form) -> str:
    return try_render(partial(Form.render, source=source), form)


def _with_tools_as_json(source: str) -> str:
    """Try `tojson` on each printed value. It belongs where it changes nothing but the kind of quotes."""
    question = QUESTION
    if "'harbour'" not in _prompt(source, question):  # some templates show tools only beside a system message
        question = QUESTION.but(system=True)
    prompt = _prompt(source, question)
    for value in reversed(list(_PRINTED_VALUE.finditer(source))):  # from the end, so that earlier positions stay right
        if _PYTHON_DICTIONARY not in prompt:
            break
        if value["join"]:
            as_json = f"({value[0]} | map('tojson'))"
        else:
            as_json = f"({value[0]} if {value[0]} is string or {value[0]} is undefined else {value[0]} | tojson)"
        new_source = source[: value.start()] + as_json + source[value.end() :]
        new_prompt = _prompt(new_source, question)
        differs_only_in_quotes = new_prompt.replace('"', "'") == prompt.replace('"', "'")
        if differs_only_in_quotes and new_prompt.count("'") < prompt.count("'"):
            source = new_source
            prompt = new_prompt
    return source


def _with_calls_replayed(source: str) -> str:
    """Put the loop of replay.jinja in front, which rewrites `messages` and needs no knowledge of the template's code.

    The loop mends every turn with calls if the template replays none, and otherwise only those that also have text.
    """
    call_with_text = FORMS["text"]
    plain_prompt = _prompt(source, PLAIN)
    text_prompt = _prompt(source, call_with_text)
    if replays(plain_prompt) and (replays(text_prompt) or not text_prompt):
        return source
    defaults = {"before": "", "middle": "", "between": "", "after": "", "always": not replays(plain_prompt)}
    for syntax in guess_syntaxes(source):
        mended = _REPLAY_LOOP.replace("SYNTAX", json.dumps(defaults | syntax, ensure_ascii=False)) + source
        prompt = _prompt(mended, call_with_text)
        keeps_call_and_text = replays(prompt) and str(call_with_text.content) in prompt
        loses_result = RESULT in plain_prompt and RESULT not in prompt
        if keeps_call_and_text and not loses_result and replays(_prompt(mended, PLAIN)):
            return mended
    return source
