"""Write Markdown for a bug report: what was expected and seen, and a short script that posts the recorded request."""

from pprint import pformat

from toolcall_lab.analysis.escaping import escape_markdown, fenced
from toolcall_lab.backends import can, kind_of
from toolcall_lab.backends.base import NATIVE, Ability
from toolcall_lab.backends.protocols import OPENAI
from toolcall_lab.backends.strings import each_text
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Json, Stack
from toolcall_lab.redaction import without_secrets

# The script takes its server and key from the environment, so that neither is in the report.
_OPENING = """\
import os
import httpx

REQUEST = {request}
headers = {{"Authorization": "Bearer " + os.environ.get("SERVER_KEY", "none")}}
server = httpx.Client(base_url=os.environ.get("SERVER", {url!r}), headers=headers, timeout=600)
"""
_SET_TEMPLATE = """\
TEMPLATE = {template}
server.post("/api/create", json={{"model": "reproduction", "from": REQUEST["model"], "template": TEMPLATE}})
REQUEST["model"] = "reproduction"
"""
_SHOW_PROMPT = 'print("prompt:", server.post({path!r}, json={{**REQUEST, "_debug_render_only": True}}).json())\n'
_SHOW_REPLY = 'print("reply:", server.post({path!r}, json=REQUEST).{reading})\n'


def reproduce_trial(subject: Subject, stack: Stack, request: Json, observed: list[str]) -> str:
    """Reproduce a recorded request. `stack` says which server, template and wording it met."""
    source = None
    if stack.template != NATIVE and (template := subject.template(stack)):
        source = template.source
        if stack.wording:
            wording = catalog.wording(subject.setup.wording or stack.wording)
            source = go_source.with_instruction(source, wording.instruction)
    versions = [f"server {stack.server}", f"{subject.setup.model} {stack.quantization}"]
    versions += [f"{package} {version}" for package, version in stack.versions.items() if "ollama" in package]
    return _report(subject, observed, versions, _script(subject, request, source))


def reproduce_refusal(subject: Subject, request: Json, observed: list[str]) -> str:
    """Reproduce a request that the server refused, and of which there is therefore no trial."""
    source = None
    if subject.setup.template:
        source = catalog.template(subject.setup.template, subject.source.runner.settings.host).source
    versions = [subject.setup.model]
    if subject.backend:
        versions.append(f"server {subject.backend.describe().server}")
    return _report(subject, observed, versions, _script(subject, request, source))


def unstreamed(request: Json) -> Json:
    """Return the request for a whole reply, which is easier to read in a report."""
    return OPENAI.with_options(request, {"stream": False})  # Ollama's request has `stream` in the same place


def _script(subject: Subject, request: Json, template: str | None) -> str:
    """Write a script that needs only httpx. `template` is given when it is not the model's own."""
    model = subject.backend.describe().name if subject.backend else subject.setup.model
    body = {name: value for name, value in each_text(request, without_secrets).items() if name != "truncate"}
    body["model"] = model.removeprefix(kind_of(subject.setup).prefix)

    if can(subject.setup, Ability.SET_TEMPLATE):  # which takes Ollama's own API
        url = "http://localhost:11434"
        path = "/api/chat" if "messages" in body else "/api/generate"
        script = _OPENING
        if template and "messages" in body:
            script += _SET_TEMPLATE
        script += _SHOW_PROMPT + _SHOW_REPLY
    else:
        url = "http://localhost:11434/v1"
        path = _openai_path(body)
        script = _OPENING + _SHOW_REPLY
    request_literal = pformat(body, width=110, sort_dicts=False)
    reading = "json()" if body.get("stream") is False else "text"
    template_literal = pformat(template, width=110)
    return script.format(request=request_literal, url=url, path=path, template=template_literal, reading=reading)


def _openai_path(body: Json) -> str:
    if "input" in body:
        return "/responses"
    if "prompt" in body:
        return "/completions"
    return "/chat/completions"


def _report(subject: Subject, observed: list[str], versions: list[str], script: str) -> str:
    case = subject.case
    outcome = f"a call to {case.expect_calls[0].name}" if case.needs_call else "a plain reply"
    points = [f"Expected: {case.messages[-1].content!r} gets {outcome}."]
    points += [f"Observed: {text}" for text in observed]
    points.append(f"With: {', '.join(versions)}")
    bullets = "".join(f"- {escape_markdown(point)}\n" for point in points)
    return f"{bullets}\n{fenced(script, 'python')}"
