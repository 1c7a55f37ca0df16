"""Find a template's defects by rendering probe conversations and reading what the model would read."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from toolcall_lab.backends import SMALL_MODEL, backend_for
from toolcall_lab.errors import LabError
from toolcall_lab.extras.lint.faults import Rule, faults
from toolcall_lab.extras.lint.specimens import (
    ANSWERED,
    ARGUMENT,
    ASKED,
    CALLED,
    CALLED_NAME,
    DESCRIPTION,
    RESULT,
    TOOLS,
)
from toolcall_lab.families.family import MARKERS, any_of
from toolcall_lab.prompts import catalog, go_source, jinja
from toolcall_lab.prompts.prompter import bind
from toolcall_lab.records import Call, Json, Message, Record, Setup, Template

# The families' own, and plain tags that a template may ask for.
_MARKER = re.compile(rf"{any_of(MARKERS)}|<(?:tool_?call|function_?call)s?>|<\|tool_call\|>")

Render = Callable[[Sequence[Message], Sequence[Json]], str]


class Finding(Record):
    rule: str
    severity: Literal["error", "warning"] = "error"
    message: str


def lint(template: str | Path | Template, model: str | None = None, *, host: str | None = None) -> list[Finding]:
    """Jinja needs no model. A Go template renders on the server, with SmolLM2-135M unless one is given."""
    loaded = catalog.template(template, host)
    if loaded.language == "go":
        backend = backend_for(model or SMALL_MODEL, host)
        backend.describe()  # a model that cannot be had is no fault of the template
    try:
        if loaded.language == "jinja":
            tokens = {"bos_token": "<s>", "eos_token": "</s>"}
            return list(_findings(loaded, partial(jinja.render_chat, loaded.source, tokens=tokens)))
        return list(_findings(loaded, partial(bind(backend, Setup(backend.model, template=loaded)).render, options={})))
    except LabError as error:
        return [Finding(rule="render-failed", message=str(error))]


def _findings(template: Template, render: Render) -> Iterator[Finding]:
    asked = render(ASKED, TOOLS)
    second_tool = {"type": "function", "function": TOOLS[0]["function"] | {"name": "moon_phase", "description": "Moon"}}
    found = dict(faults(render(ASKED, [*TOOLS, second_tool]), ASKED, [*TOOLS, second_tool]))
    if Rule.TOOLS_NOT_JSON in found:
        repairable = go_source.repair_template(template) is not template
        found[Rule.TOOLS_NOT_JSON] += " `lint --repair FILE` fixes it." if repairable else " Print it with `json`."
    yield from (Finding(rule=rule.value, message=message) for rule, message in found.items())
    if not found.keys() & {Rule.TOOLS_MISSING, Rule.TOOLS_NOT_JSON}:
        yield from _notation_findings(asked)
    try:
        called, later = render(CALLED, TOOLS), render([*CALLED, *ANSWERED], TOOLS)
    except LabError as error:
        yield Finding(rule="render-failed", message=f"A conversation with a tool result does not render. {error}")
        return
    later_faults = dict([*faults(later, [*CALLED, *ANSWERED], TOOLS), *faults(called, CALLED, TOOLS)])
    for rule in [Rule.TOOLS_VANISH] * (DESCRIPTION in asked) + [Rule.RESULT_NOT_REPLAYED] * (RESULT not in called):
        if rule in later_faults:
            yield Finding(rule=rule.value, message=later_faults[rule])
    if ARGUMENT not in called or CALLED_NAME not in called:
        yield Finding(rule="call-not-replayed", message="The model is not shown the call that it made.")
        return
    two_calls = CALLED[1].model_copy(update={"calls": (*CALLED[1].calls, Call(name="moon_phase"))})
    with suppress(LabError):  # some models take one call at a time, and their templates say so
        if "moon_phase" not in render([*ASKED, two_calls, CALLED[2], CALLED[2]], TOOLS):
            yield Finding(rule="call-not-replayed", severity="warning", message="Of two calls, only one is replayed.")
    replay = called.partition(ARGUMENT)[0].rpartition(ASKED[0].content)[2]
    if '\\"harbour\\"' in replay:
        yield Finding(rule="arguments-double-encoded", message="A call's arguments are replayed as a JSON string.")
    elif re.search(r"'harbour': '$|map\[harbour:$", replay):
        yield Finding(rule="arguments-not-json", severity="warning", message="Replayed arguments are not JSON.")
    yield from _marker_findings(template, asked, replay)


def _notation_findings(asked: str) -> Iterator[Finding]:
    if re.search(r"'harbour': |&(?:#34|quot);harbour", asked):
        yield Finding(rule="tools-not-json", message="The tools are shown as Python or HTML text. Use `tojson`.")
    elif "harbour" not in asked:
        yield Finding(rule="tools-missing", message="The tools are named, but their parameters are not shown.")
    elif '"harbour"' not in asked:
        message = "The tools are not shown as JSON. That is right only if the model was trained so."
        yield Finding(rule="tools-not-json", severity="warning", message=message)


def _marker_findings(template: Template, asked: str, replay: str) -> Iterator[Finding]:
    """What the model is told to write, what it is shown having written, and what the parser waits for."""
    mismatch = partial(Finding, rule="marker-mismatch")
    told = _MARKER.findall(asked)
    # Instructions inside the user's turn are not part of the replay.
    shown = _MARKER.findall(replay.rpartition(DESCRIPTION)[2])[-1:]
    parser = go_source.parser_marker(template.source) if template.language == "go" else ""
    if parser and (taught := told or shown) and not parser.startswith(tuple(taught)):
        yield mismatch(message=f"The model is taught to open a call with {taught[0]}, but Ollama waits for {parser}")
    elif told and not set(shown) & set(told):
        yield mismatch(message=f"The model is told to open a call with {told[0]}, but its calls are shown without it.")
    # A special token comes from training. A plain tag has to be asked for.
    elif re.match(r"<\w+>", parser) and "tide_height" in asked and parser not in asked and not told:
        yield mismatch(severity="warning", message=f"Ollama waits for {parser}, which the prompt never asks for.")
