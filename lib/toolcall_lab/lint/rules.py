"""Find a chat template's defects by rendering made-up conversations, and reading what the model would read.

The conversations are in specimens.py. The checks are in question_rules.py, for the prompt before any call; in
replay_rules.py, for the prompts after one; and in message_rules.py, for messages that clients send in other shapes.
"""

from functools import cache, partial
from pathlib import Path

from toolcall_lab.backends import SMALL_MODEL, backend_for
from toolcall_lab.errors import LabError
from toolcall_lab.lint.findings import Finding, crash, error, warning
from toolcall_lab.lint.message_rules import check_messages
from toolcall_lab.lint.question_rules import check_tools, check_turns_close
from toolcall_lab.lint.replay_rules import check_replay
from toolcall_lab.lint.specimens import ASKED, QUESTION, Form, Render, try_render
from toolcall_lab.prompts import catalog, jinja
from toolcall_lab.prompts.prompter import bind
from toolcall_lab.records import Setup, Template


def lint(template: str | Path | Template, model: str | None = None, *, host: str | None = None) -> list[Finding]:
    """List a template's defects. Jinja needs no model. Go renders on the server, with SmolLM2-135M or `model`."""
    loaded = catalog.template(template, host)
    if loaded.language == "jinja":
        try:
            return _lint_jinja(loaded)
        except jinja.Unbounded as failure:
            return [error("render-failed", str(failure))]

    backend = backend_for(model or SMALL_MODEL, host)
    backend.describe()  # outside the `try`, since a model that cannot be had is no fault of the template
    try:
        prompter = bind(backend, Setup(backend.model, template=loaded))
    except LabError as failure:
        return [error("render-failed", str(failure))]
    return _check(loaded, lambda form: prompter.render(form.messages(), form.tools(), {}))


def _lint_jinja(template: Template) -> list[Finding]:
    """Check a Jinja template on messages whose content is text, or a list of parts if it shows only that."""
    as_text = partial(Form.render, source=template.source)
    in_parts = partial(as_text, in_parts=True)
    question = ASKED[0].content
    if question not in try_render(as_text, QUESTION) and question in try_render(in_parts, QUESTION):
        message = "Content is shown only if it is a list of parts."
        return [warning("message-missing", message, "llama.cpp and vLLM make it one."), *_check(template, in_parts)]
    return _check(template, as_text)


def _check(template: Template, render: Render) -> list[Finding]:
    render = cache(render)
    try:
        render(QUESTION)
    except LabError as failure:
        return [crash(failure)]
    checks = (check_tools, check_turns_close, check_replay, check_messages)
    return [finding for check in checks for finding in check(template, render)]
