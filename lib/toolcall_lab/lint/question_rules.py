"""Lint's checks on the prompt for a first question: whether it shows the tools, and whether it closes its turns.

The made-up request, from specimens.py, offers a tool with the parameter "harbour".
"""

import re
from collections.abc import Iterator

from toolcall_lab.families.family import recognise
from toolcall_lab.lint.faults import Rule, faults
from toolcall_lab.lint.findings import Finding, error, warning
from toolcall_lab.lint.specimens import ASKED, DESCRIPTION, QUESTION, Render, try_render
from toolcall_lab.parsing.tokens import MARKERS, any_of
from toolcall_lab.prompts import go_source
from toolcall_lab.records import Template

# A marker announces a call. These are the model families' own, and plain tags that a template may ask for.
MARKER = re.compile(rf"{any_of(MARKERS)}|<(?:tool_?call|function_?call)s?>")


def check_tools(template: Template, render: Render) -> Iterator[Finding]:
    """Check that the question and the tools reach the prompt, with and without a system message."""
    prompt = render(QUESTION)
    with_system = try_render(render, QUESTION.but(system=True))
    lost = dict(faults(prompt, ASKED, QUESTION.tools()))
    marker = MARKER.search(prompt)
    if Rule.TOOLS_MISSING in lost and DESCRIPTION in with_system and DESCRIPTION not in prompt:
        yield warning("tools-missing", "The tools are shown only when there is a system message.")
        del lost[Rule.TOOLS_MISSING]
        prompt = with_system
    elif with_system and DESCRIPTION in prompt and DESCRIPTION not in with_system:
        yield error("tools-missing", "The tools are dropped when there is a system message.")
    elif with_system and marker and marker[0] not in with_system:
        message = f"A system message takes the place of the instruction on tools, which asks for {marker[0]}."
        yield warning("instruction-dropped", message)

    if Rule.TOOLS_NOT_JSON in lost:
        is_repairable = any(go_source.bare_tools(template.source))
        lost[Rule.TOOLS_NOT_JSON] += " `lint --repair FILE` fixes it." if is_repairable else " Print it with `json`."
    for rule, message in lost.items():
        yield error(rule.value, message)
    if Rule.TOOLS_MISSING not in lost and Rule.TOOLS_NOT_JSON not in lost:
        yield from _check_notation(template, prompt)


def _check_notation(template: Template, prompt: str) -> Iterator[Finding]:
    """Check that the tools are in JSON, by the quotes around the name of their parameter."""
    if "'harbour': " in prompt:
        yield error("tools-not-json", "The tools are shown as Python dictionaries. Use `tojson`.")
    elif re.search(r"&(?:#34|quot);harbour", prompt):
        message = "The tools' quotes are escaped for HTML."
        if re.search(r"\|\s*safe\b", template.source):
            yield warning("tools-not-json", message, "Python's Jinja escapes what is added to `safe` text.")
        else:
            yield error("tools-not-json", message)
    elif "harbour" not in prompt:
        yield error("tools-missing", "The tools are named, but their parameters are not shown.")
    elif '"harbour"' not in prompt:
        message = "The tools are not shown as JSON. That is right only if the model was trained so."
        yield warning("tools-not-json", message)


def check_turns_close(template: Template, render: Render) -> Iterator[Finding]:
    """Check that a template which closes the user's turn with its family's token closes the turns before it too."""
    family = recognise(template.source)
    if family is None or family.turn is None:
        return
    opens, _, _ = family.turn.opens.partition("ROLE")
    closes = family.turn.closes.strip()
    for about, form in [("tools", QUESTION), ("no tools", QUESTION.but(offered=False))]:
        before_question, _, after_question = try_render(render, form).partition(ASKED[0].content)
        if not opens or closes not in after_question:
            continue
        earlier_turns = before_question.split(opens)[1:-1]
        if any(closes not in turn for turn in earlier_turns):
            message = f"With {about}, the system turn is left unclosed: no {closes} comes before the next {opens}."
            yield warning("turn-not-closed", message)
