"""Lint's checks on the prompts after a call: whether the template replays the call and its result to the model.

Each `Form` is one shape of the made-up request in specimens.py, whose call has the argument "harbour".
"""

import re
from collections.abc import Iterator

from toolcall_lab.errors import LabError
from toolcall_lab.lint.faults import Rule, faults
from toolcall_lab.lint.findings import Finding, crash, error, warning
from toolcall_lab.lint.question_rules import MARKER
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
    first_replayed,
    replays,
)
from toolcall_lab.prompts import go_source, jinja
from toolcall_lab.records import Template

# Ollama evens out the other forms before a Go template sees them, and each render takes it 50 ms.
_GO_FORMS = ("text", "parallel", "system", "optional")


def check_replay(template: Template, render: Render) -> Iterator[Finding]:
    """Check the prompts that follow one plain call, and then those for every other form of request."""
    is_jinja = template.language == "jinja"
    one_call = PLAIN
    if is_jinja:
        one_call = first_replayed(render, DIALECTS) or PLAIN
    if one_call is not PLAIN:
        message = f"Calls are replayed only from {one_call.about}."
        yield warning("call-not-replayed", message, "others pass that form on.")

    next_question = one_call.but(turns=4)
    try:
        after_result = render(one_call)
        after_next_question = render(next_question)
    except jinja.Refused as refusal:
        yield error("result-not-replayed", f"It takes no call with its result. {refusal}")
        return
    except LabError as failure:
        yield crash(failure, "a tool result")
        return

    before_call = render(QUESTION)
    lost = dict(faults(after_next_question, next_question.messages(), next_question.tools()))
    lost.update(faults(after_result, one_call.messages(), one_call.tools()))
    if Rule.TOOLS_VANISH in lost and DESCRIPTION in before_call:
        yield error("tools-vanish", lost[Rule.TOOLS_VANISH])
    if Rule.RESULT_NOT_REPLAYED in lost and RESULT not in after_result:
        yield error("result-not-replayed", lost[Rule.RESULT_NOT_REPLAYED])

    replays_one_call = replays(after_result)
    if replays_one_call:
        # The prompt from the user's question up to the value of the call's argument.
        call_opening = after_result.partition(ARGUMENT)[0].rpartition(ASKED[0].content)[2]
        yield from _check_arguments(call_opening)
        yield from _check_marker(template, before_call, call_opening)
    else:
        yield error("call-not-replayed", "The model is not shown the call that it made.")

    for name in FORMS if is_jinja else _GO_FORMS:
        changes = FORMS[name].model_dump(exclude_unset=True)
        yield from _check_form(render, one_call.but(**changes), replays_one_call)


def _check_arguments(call_opening: str) -> Iterator[Finding]:
    if '\\"harbour\\"' in call_opening:
        yield error("arguments-double-encoded", "A call's arguments are replayed as a JSON string.")
    elif re.search(r"'harbour': '$|map\[harbour:$", call_opening):  # as Python prints them, or as Go does
        yield warning("arguments-not-json", "Replayed arguments are not JSON.")


def _check_marker(template: Template, before_call: str, call_opening: str) -> Iterator[Finding]:
    """Check that one marker, such as <tool_call>, is asked for, is replayed, and is awaited by Ollama's parser."""
    asked_for = MARKER.findall(before_call)
    _, _, after_tools = call_opening.rpartition(DESCRIPTION)  # the user's turn may hold tools and instructions
    replayed = MARKER.findall(after_tools)[-1:]
    taught = asked_for or replayed
    awaited = go_source.parser_marker(template.source) if template.language == "go" else ""
    # A special token comes from training, but a plain tag has to be asked for.
    awaits_plain_tag = re.match(r"<\w+>", awaited)

    if awaited and taught and not awaited.startswith(tuple(taught)):
        message = f"The model is taught to open a call with {taught[0]}, but Ollama waits for {awaited}"
        yield error("marker-mismatch", message)
    elif asked_for and set(replayed).isdisjoint(asked_for):
        message = f"The model is told to open a call with {asked_for[0]}, but its calls are shown without it."
        yield error("marker-mismatch", message)
    elif awaits_plain_tag and not asked_for and "tide_height" in before_call and awaited not in before_call:
        yield warning("marker-mismatch", f"Ollama waits for {awaited}, which the prompt never asks for.")


def _check_form(render: Render, form: Form, replays_one_call: bool) -> Iterator[Finding]:
    """Check that a form of request renders, and that the prompt loses none of its parts."""
    try:
        prompt = render(form)
    except jinja.Refused:  # some models take one call at a time, or no system message, and their templates say so
        return
    except LabError as failure:
        yield crash(failure, form.about, form.spared)
        return
    if form.system and SYSTEM[0].content not in prompt:
        yield warning("message-missing", "After a tool result, the system message is not in the prompt.")
    if not replays_one_call:  # which has been reported once
        return
    if form.content and not replays(prompt):
        yield error("call-not-replayed", "Of a turn with text and a call, only the text is replayed.")
    elif form.content and form.content not in prompt:
        yield warning("call-not-replayed", "Of a turn with text and a call, only the call is replayed.")
    elif form.offered and not replays(prompt):
        yield warning("call-not-replayed", f"With {form.about}, the call is not replayed.", form.spared)
    elif form.calls > 1 and prompt.count(ARGUMENT) == 1:
        yield warning("call-not-replayed", "Of two calls, only one is replayed.")
    elif form.results > 1 and prompt.count(RESULT) == 1:
        yield warning("result-not-replayed", "Of two results, only one reaches the model.")
