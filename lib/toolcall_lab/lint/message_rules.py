"""Lint's checks on messages that real clients send: a later system message, and content as a list of parts."""

from collections.abc import Iterator

from toolcall_lab.errors import LabError
from toolcall_lab.lint.findings import Finding, crash, warning
from toolcall_lab.lint.specimens import DIALECTS, LATER_SYSTEM, PLAIN, Form, Render, first_replayed, try_render
from toolcall_lab.prompts import jinja
from toolcall_lab.records import Template

_ROLES = ("system", "user", "assistant", "tool")


def check_messages(template: Template, render: Render) -> Iterator[Finding]:
    """Check each shape on a conversation with every role, unless the template fails on that anyway."""
    one_call = PLAIN
    if template.language == "jinja":
        one_call = first_replayed(render, DIALECTS) or PLAIN
    every_role = one_call.but(turns=4, system=True)
    if not try_render(render, every_role):
        return
    yield from _check_later_system(render, every_role.but(later_system=True))
    if template.language == "jinja":  # Ollama hands a Go template only text
        yield from _check_parts(render, every_role)


def _check_later_system(render: Render, form: Form) -> Iterator[Finding]:
    about = "a system message that is not the first message"
    try:
        prompt = render(form)
    except jinja.Refused as refusal:
        yield warning("message-refused", f"It refuses {about}, which some clients send. {refusal}")
    except LabError as failure:
        yield crash(failure, about)
    else:
        if LATER_SYSTEM[0].content not in prompt:
            yield warning("message-missing", "A system message that is not the first message is left out.")


def _check_parts(render: Render, form: Form) -> Iterator[Finding]:
    """Check that a template which reads a list of parts from one role does so from all.

    A template that reads none has no defect: llama.cpp and vLLM see that, and join the parts for it.
    """
    as_text = render(form)
    roles_by_fault: dict[str | None, list[str]] = {}
    for role in _ROLES:
        texts = [message.content for message in form.messages() if message.role == role and message.content]
        if shown := [text for text in texts if text in as_text]:
            fault = _fault_with_parts(as_text, try_render(render, form.but(in_parts=role)), shown)
            roles_by_fault.setdefault(fault, []).append(role)
    reading_roles = roles_by_fault.pop(None, [])
    if reading_roles and roles_by_fault:
        faults = "; ".join(f"{fault} ({', '.join(roles)})" for fault, roles in roles_by_fault.items())
        yield warning("content-parts", f"It reads a list of parts only from some roles. From others, one {faults}.")


def _fault_with_parts(as_text: str, in_parts: str, texts: list[str]) -> str | None:
    if not in_parts:
        return "makes it fail"
    if any(text not in in_parts for text in texts):
        return "is left out"
    if any(in_parts.count(sign) > as_text.count(sign) for sign in ("'type': 'text'", '"type": "text"')):
        return "is printed as a list"
    return None
