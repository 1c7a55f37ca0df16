"""Mend a template. Each change to Jinja is a guess, kept only if the render shows that it did its job."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from toolcall_lab.families.family import FAMILIES, recognise
from toolcall_lab.lint.rules import MARKER
from toolcall_lab.lint.specimens import (
    ARGUMENT,
    CALLED_NAME,
    DIALECTS,
    FORMS,
    PLAIN,
    QUESTION,
    RESULT,
    SECOND_NAME,
    Form,
    attempt,
    replays,
)
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Json, Template

_PRELUDE = Path(__file__).with_name("replay.jinja").read_text(encoding="utf-8")
_TEXT, _ARGUMENTS = FORMS["text"], json.dumps({"harbour": ARGUMENT})
# A value and its filters, where it may be about to become text.
_PRINTED = re.compile(
    r"""(?<![\w.])[a-zA-Z_](?:[\w.]|\[[^][]*\]|\([^()]*\)|\s*\|\s*(?!string|join|e\b|escape)\w)*+"""
    r"""(?=\s*(?:-?[}%]\}|[~)]|\|\s*(?:string|(?P<each>join)|e\b|escape)))"""
)
# An example call in the prompt: a tag, perhaps a list, and an object that begins with the name.
_EXAMPLE = re.compile(
    r"""(?P<tag><[^<>\s]+>\s*|\[[A-Z_]+\]\s*|\w*(?=\[))?(?P<list>\[\s*)?\{\s*["']name["']:[^,{}]+,\s*"""
    r"""["'](?P<key>arguments|parameters|args)["']:(?:.*?\}[\s,.\]]*?(?P<end>\s*<(?:/|\|/|\|\w+_end)[^<>\s]+>))?"""
)


def repair_template(template: str | Path | Template, *, as_in_2024: bool = False) -> Template:
    """A copy that prints tools as JSON and, in Jinja, replays calls. One with nothing to mend is returned itself.

    `as_in_2024` makes a Go template spell a tool out exactly as servers of December 2024 did.
    """
    template = catalog.template(template)
    if template.language == "go":
        return go_source.repair_template(template, as_in_2024=as_in_2024)
    source = _replaying(_printing_json(template.source))
    repaired = Template(name=f"{template.name} (repaired)", source=source, language="jinja")
    return template if source == template.source else repaired


def _prompt(source: str, form: Form) -> str:
    return attempt(partial(Form.render, source=source), form)


def _printing_json(source: str) -> str:
    """Try `tojson` on each printed value. It belongs where it changes nothing but the kind of quotes."""
    asked = QUESTION.but(system=not _prompt(source, QUESTION).count("'harbour'"))
    before = _prompt(source, asked)
    for value in reversed(list(_PRINTED.finditer(source))):
        if "'harbour': " not in before:
            break
        code = (
            "({0} | map('tojson'))" if value["each"] else "({0} if {0} is string or {0} is undefined else {0} | tojson)"
        )
        changed = source[: value.start()] + code.format(value[0]) + source[value.end() :]
        after = _prompt(changed, asked)
        if after.count("'") < before.count("'") and after.replace('"', "'") == before.replace('"', "'"):
            source, before = changed, after
    return source


def _replaying(source: str) -> str:
    """Put a loop in front that rewrites `messages`, which needs no knowledge of the template's own code."""
    plain, beside = _prompt(source, PLAIN), _prompt(source, _TEXT)
    if replays(plain) and (not beside or replays(beside)):
        return source
    for syntax in _syntaxes(source, plain):
        fields = {"before": "", "middle": "", "between": "", "after": "", "always": not replays(plain)} | syntax
        mended = _PRELUDE.replace("SYNTAX", json.dumps(fields, ensure_ascii=False)) + source
        after = _prompt(mended, _TEXT)
        if replays(_prompt(mended, PLAIN)) and _keeps_both(after) and (RESULT in after or RESULT not in plain):
            return mended
    return source


def _keeps_both(prompt: str) -> bool:
    return replays(prompt) and str(_TEXT.content) in prompt


def _syntaxes(source: str, plain: str) -> Iterator[Json]:
    """Ways to write calls as text: as the template itself does, or else as it teaches, or as its family does."""
    for form in (PLAIN, *DIALECTS):
        if replays(_prompt(source, form)):
            two = form.but(calls=2, results=2)
            opening, found, closing = _prompt(source, _TEXT.but(calls=0, results=2)).partition(str(_TEXT.content))
            if found and (prompt := _prompt(source, two)).startswith(opening) and prompt.endswith(closing):
                yield from _read(prompt.removeprefix(opening).removesuffix(closing))
            yield {}  # no syntax: the text and the calls become a turn each
            return
    if plain:  # of a template that fails, it is not known that it lacks a syntax of its own
        yield from _taught(_prompt(source, QUESTION), source)


def _taught(asked: str, source: str) -> Iterator[Json]:
    family, told = recognise(source), MARKER.search(asked)
    if re.search(r"\[\w+\(\w+=", asked):
        yield {"before": "[", "middle": "(", "between": "), ", "after": ")]", "pythonic": True}
    elif (example := _EXAMPLE.search(asked)) and (example["tag"] or not told):
        opening, closing = example["tag"] or "", example["end"] or ""
        calls = [f'{{"name": "{name}", "{example["key"]}": {_ARGUMENTS}}}' for name in (CALLED_NAME, SECOND_NAME)]
        listed = [f"[{', '.join(calls)}]"] if example["list"] else calls
        yield from _read("\n".join(opening + call + closing for call in listed))
    elif not re.search(
        rf"(?:{MARKER.pattern})\s*\w*\s*<\w|<function=|<(?:arg_key|parameter)\b", asked
    ):  # arguments in tags are not JSON
        forms = [each.calls for each in ([family] if family else []) + (list(FAMILIES.values()) if told else [])]
        fitting = [form for form in forms if not form.form and (not told or form.marker == told[0])]
        if form := next(iter(fitting), None):
            yield from _read(form.write((name, _ARGUMENTS) for name in (CALLED_NAME, SECOND_NAME)))
        elif told:
            yield from _taught(f'{told[0]}{{"name": "", "arguments": {{}}}}{told[0].replace("<", "</")}', source)


def _read(two_calls: str) -> Iterator[Json]:
    """The text around the names and the JSON arguments of the two specimen calls, if they are written so."""
    arguments = re.escape(_ARGUMENTS)
    parts = f"(?P<before>.*){CALLED_NAME}(?P<middle>.+){arguments}(?P<between>.*){SECOND_NAME}(?P=middle){arguments}"
    if "call00" not in two_calls and (found := re.fullmatch(parts + "(?P<after>.*)", two_calls, re.DOTALL)):
        yield found.groupdict()
