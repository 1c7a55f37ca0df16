"""Find a template's defects by rendering probe conversations and reading what the model would read."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Literal

from toolcall_lab.backends import SMALL_MODEL, backend_for
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import recognise
from toolcall_lab.lint.faults import Rule, faults
from toolcall_lab.lint.specimens import (
    ARGUMENT,
    ASKED,
    DESCRIPTION,
    DIALECTS,
    FORMS,
    PLAIN,
    QUESTION,
    RESULT,
    SYSTEM,
    Form,
    Render,
    attempt,
    replays,
)
from toolcall_lab.parsing.tokens import MARKERS, any_of
from toolcall_lab.prompts import catalog, go_source, jinja
from toolcall_lab.prompts.prompter import bind
from toolcall_lab.records import Record, Setup, Template

# The families' own, and plain tags that a template may ask for.
MARKER = re.compile(rf"{any_of(MARKERS)}|<(?:tool_?call|function_?call)s?>")
# How Python's Jinja fails on what other engines allow: a changed list, their filters, and their variables.
_OTHER_ENGINES = re.compile(r"'[a-z]+' of '(list|dict)' object|'_*from_?json'|type generator|'(functions|datetime)' is")
# Ollama evens out the other forms before a template sees them, and each render takes it 50 ms.
_GO_FORMS = ("text", "parallel", "system", "optional")


class Finding(Record):
    rule: str
    severity: Literal["error", "warning"] = "error"
    message: str


def _warning(rule: str, message: str, spared: str = "") -> Finding:
    """`spared` says which engines do not have the fault."""
    engines = f" This holds only for some engines: {spared}" if spared else ""
    return Finding(rule=rule, severity="warning", message=message + engines)


def lint(template: str | Path | Template, model: str | None = None, *, host: str | None = None) -> list[Finding]:
    """Jinja needs no model. A Go template renders on the server, with SmolLM2-135M unless one is given."""
    loaded = catalog.template(template, host)
    if loaded.language == "jinja":
        try:
            return list(_jinja_findings(loaded))
        except jinja.Unbounded as error:
            return [Finding(rule="render-failed", message=str(error))]
    backend = backend_for(model or SMALL_MODEL, host)
    backend.describe()  # a model that cannot be had is no fault of the template
    try:
        prompter = bind(backend, Setup(backend.model, template=loaded))
    except LabError as error:
        return [Finding(rule="render-failed", message=str(error))]
    return list(_findings(loaded, cache(lambda form: prompter.render(form.messages(), form.tools(), {}))))


def _jinja_findings(template: Template) -> Iterator[Finding]:
    render, in_parts = (partial(Form.render, source=template.source, in_parts=each) for each in (False, True))
    if ASKED[0].content not in attempt(render, QUESTION) and ASKED[0].content in attempt(in_parts, QUESTION):
        message = "Content is shown only if it is a list of parts."
        yield _warning(Rule.MESSAGE_MISSING.value, message, "llama.cpp and vLLM make it one.")
        render = in_parts
    yield from _findings(template, cache(render))


def _crash(error: LabError, about: str = "", spared: str = "") -> Finding:
    if isinstance(error, jinja.Unbounded):
        raise error
    if _OTHER_ENGINES.search(str(error)):
        spared = "the template needs what the Jinja of transformers, vLLM and this kit lacks."
    message = (f"It fails on a request with {about}. " if about else "") + str(error).rstrip(".") + "."
    return _warning("render-failed", message, spared) if spared else Finding(rule="render-failed", message=message)


def _findings(template: Template, render: Render) -> Iterator[Finding]:
    try:
        asked = render(QUESTION)
    except LabError as error:
        yield _crash(error)
        return
    yield from _tool_findings(template, render, asked)
    yield from _layout_findings(template, render, asked)
    dialects = [PLAIN, *DIALECTS] if template.language == "jinja" else [PLAIN]
    plain = next((form for form in dialects if replays(attempt(render, form))), PLAIN)
    if plain is not PLAIN:
        yield _warning("call-not-replayed", f"Calls are replayed only from {plain.about}.", "others pass that form on.")
    try:
        called, later = render(plain), render(plain.but(turns=4))
    except jinja.Refused as error:
        yield Finding(rule=Rule.RESULT_NOT_REPLAYED.value, message=f"It takes no call with its result. {error}")
        return
    except LabError as error:
        yield _crash(error, "a tool result")
        return
    lost = dict(faults(later, plain.but(turns=4).messages(), plain.tools()))
    lost |= faults(called, plain.messages(), plain.tools())
    for rule in [Rule.TOOLS_VANISH] * (DESCRIPTION in asked) + [Rule.RESULT_NOT_REPLAYED] * (RESULT not in called):
        if rule in lost:
            yield Finding(rule=rule.value, message=lost[rule])
    if replays(called):
        yield from _replay_findings(template, asked, called)
    else:
        yield Finding(rule="call-not-replayed", message="The model is not shown the call that it made.")
    for name in FORMS if template.language == "jinja" else _GO_FORMS:
        form = plain.but(**FORMS[name].model_dump(exclude_unset=True))
        try:
            prompt = render(form)
        except jinja.Refused:  # some models take one call at a time, or no system message, and their templates say so
            continue
        except LabError as error:
            yield _crash(error, form.about, form.spared)
        else:
            if form.system and SYSTEM[0].content not in prompt:
                yield _warning("message-missing", "After a tool result, the system message is not in the prompt.")
            yield from _form_findings(form, prompt) if replays(called) else ()


def _tool_findings(template: Template, render: Render, asked: str) -> Iterator[Finding]:
    found = dict(faults(asked, ASKED, QUESTION.tools()))
    with_system = attempt(render, QUESTION.but(system=True))
    if DESCRIPTION in with_system and DESCRIPTION not in asked and Rule.TOOLS_MISSING in found:
        del found[Rule.TOOLS_MISSING]
        yield _warning("tools-missing", "The tools are shown only when there is a system message.")
        asked = with_system
    elif with_system and DESCRIPTION in asked and DESCRIPTION not in with_system:
        yield Finding(rule="tools-missing", message="The tools are dropped when there is a system message.")
    elif with_system and (told := MARKER.search(asked)) and told[0] not in with_system:
        message = f"A system message takes the place of the instruction on tools, which asks for {told[0]}."
        yield _warning("instruction-dropped", message)
    if Rule.TOOLS_NOT_JSON in found:
        repairable = go_source.repair_template(template) is not template
        found[Rule.TOOLS_NOT_JSON] += " `lint --repair FILE` fixes it." if repairable else " Print it with `json`."
    yield from (Finding(rule=rule.value, message=message) for rule, message in found.items())
    if found.keys() & {Rule.TOOLS_MISSING, Rule.TOOLS_NOT_JSON}:
        return
    if "'harbour': " in asked:
        yield Finding(rule="tools-not-json", message="The tools are shown as Python dictionaries. Use `tojson`.")
    elif re.search(r"&(?:#34|quot);harbour", asked):
        message = "The tools' quotes are escaped for HTML."
        if re.search(r"\|\s*safe\b", template.source):
            yield _warning("tools-not-json", message, "Python's Jinja escapes what is added to `safe` text.")
        else:
            yield Finding(rule="tools-not-json", message=message)
    elif "harbour" not in asked:
        yield Finding(rule="tools-missing", message="The tools are named, but their parameters are not shown.")
    elif '"harbour"' not in asked:
        message = "The tools are not shown as JSON. That is right only if the model was trained so."
        yield _warning("tools-not-json", message)


def _layout_findings(template: Template, render: Render, asked: str) -> Iterator[Finding]:
    """A template that closes the user's turn as its family does should close those before it too."""
    family = recognise(template.source)
    if family is None or family.turn is None:
        return
    opens, closes = family.turn.opens.partition("ROLE")[0], family.turn.closes.strip()
    for about, prompt in {"tools": asked, "no tools": attempt(render, QUESTION.but(offered=False))}.items():
        before, _, after = prompt.partition(ASKED[0].content)
        if opens and closes in after and any(closes not in turn for turn in before.split(opens)[1:-1]):
            message = f"With {about}, the system turn is left unclosed: no {closes} comes before the next {opens}."
            yield _warning("turn-not-closed", message)


def _form_findings(form: Form, prompt: str) -> Iterator[Finding]:
    if form.content and not replays(prompt):
        yield Finding(rule="call-not-replayed", message="Of a turn with text and a call, only the text is replayed.")
    elif form.content and form.content not in prompt:
        yield _warning("call-not-replayed", "Of a turn with text and a call, only the call is replayed.")
    elif form.offered and not replays(prompt):
        yield _warning("call-not-replayed", f"With {form.about}, the call is not replayed.", form.spared)
    elif prompt.count(ARGUMENT) == 1 < form.calls:
        yield _warning("call-not-replayed", "Of two calls, only one is replayed.")
    elif prompt.count(RESULT) == 1 < form.results:
        yield _warning("result-not-replayed", "Of two results, only one reaches the model.")


def _replay_findings(template: Template, asked: str, called: str) -> Iterator[Finding]:
    replay = called.partition(ARGUMENT)[0].rpartition(ASKED[0].content)[2]
    if '\\"harbour\\"' in replay:
        yield Finding(rule="arguments-double-encoded", message="A call's arguments are replayed as a JSON string.")
    elif re.search(r"'harbour': '$|map\[harbour:$", replay):
        yield _warning("arguments-not-json", "Replayed arguments are not JSON.")
    yield from _marker_findings(template, asked, replay)


def _marker_findings(template: Template, asked: str, replay: str) -> Iterator[Finding]:
    """What the model is told to write, what it is shown having written, and what the parser waits for."""
    mismatch = partial(Finding, rule="marker-mismatch")
    told = MARKER.findall(asked)
    # Instructions inside the user's turn are not part of the replay.
    shown = MARKER.findall(replay.rpartition(DESCRIPTION)[2])[-1:]
    parser = go_source.parser_marker(template.source) if template.language == "go" else ""
    if parser and (taught := told or shown) and not parser.startswith(tuple(taught)):
        yield mismatch(message=f"The model is taught to open a call with {taught[0]}, but Ollama waits for {parser}")
    elif told and not set(shown) & set(told):
        yield mismatch(message=f"The model is told to open a call with {told[0]}, but its calls are shown without it.")
    # A special token comes from training. A plain tag has to be asked for.
    elif re.match(r"<\w+>", parser) and "tide_height" in asked and parser not in asked and not told:
        yield _warning("marker-mismatch", f"Ollama waits for {parser}, which the prompt never asks for.")
