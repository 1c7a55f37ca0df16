"""A short script that shows a fault with no part of the kit, fit for a bug report."""

from pprint import pformat

from toolcall_lab.analysis.export import escape_markdown, fenced
from toolcall_lab.records import Case, Json, Trial

_CLIENT = """import json
import httpx
from langchain_ollama import ChatOllama

TOOLS = {tools}
REPLY = {reply}


def server(request):  # stands in for Ollama, so that no model is needed
    print("sent:", json.loads(request.content))
    return httpx.Response(200, json=REPLY)


chat = ChatOllama(model="any", client_kwargs={{"transport": httpx.MockTransport(server)}})
print("received:", chat.bind_tools(TOOLS, tool_choice={tool_choice!r}).invoke("").tool_calls)
"""
_SERVER = """import os
import httpx

REQUEST = {request}
server = httpx.Client(base_url=os.environ.get("SERVER", {url!r}), timeout=600)
"""
_CREATE = """TEMPLATE = {template}
server.post("/api/create", json={{"model": "reproduction", "from": REQUEST["model"], "template": TEMPLATE}})
REQUEST["model"] = "reproduction"
"""
_OLLAMA = """print("prompt:", server.post({path!r}, json={{**REQUEST, "_debug_render_only": True}}).json())
reply = server.post({path!r}, json={{**REQUEST, "logprobs": True}}).json()
print("raw text:", repr("".join(entry["token"] for entry in reply.pop("logprobs", []))))
print("reply:", reply)
"""
_OPENAI = """key = os.environ.get("OPENAI_API_KEY", "none")
print(server.post({path!r}, json=REQUEST, headers={{"Authorization": f"Bearer {{key}}"}}).json())
"""


def _literal(value: object) -> str:
    return pformat(value, width=110, sort_dicts=False)


def client_script(trial: Trial, tool_choice: object) -> str:
    calls = [{"function": call.model_dump()} for call in trial.steps[0].calls]
    reply = {"message": {"role": "assistant", "content": "", "tool_calls": calls}, "done": True}
    return _CLIENT.format(tools=_literal(list(trial.case.tools)), reply=_literal(reply), tool_choice=tool_choice)


def _opening(request: Json, url: str) -> str:
    body = {name: value for name, value in request.items() if name not in ("stream_options", "truncate", "logprobs")}
    return _SERVER.format(request=_literal(body | {"stream": False}), url=url)


def openai_script(request: Json) -> str:
    path = "/responses" if "input" in request else "/completions" if "prompt" in request else "/chat/completions"
    return _opening(request, "http://localhost:11434/v1") + _OPENAI.format(path=path)


def ollama_script(request: Json, template: str | None) -> str:
    """`template` is given when it is not the model's own."""
    creation = _CREATE.format(template=_literal(template)) if template and "messages" in request else ""
    asking = _OLLAMA.format(path="/api/chat" if "messages" in request else "/api/generate")
    return _opening(request, "http://localhost:11434") + creation + asking


def report(case: Case, observed: list[str], versions: list[str], script: str) -> str:
    outcome = f"a call to {case.expect_calls[0].name}" if case.needs_call else "a plain reply"
    expected = f"{case.prompt!r} gets {outcome}."
    points = [f"Expected: {expected}", *(f"Observed: {text}" for text in observed), f"With: {', '.join(versions)}"]
    return "".join(f"- {escape_markdown(point)}\n" for point in points) + "\n" + fenced(script, "python")
