"""A short script that shows a fault with no part of the kit, fit for a bug report."""

from pathlib import Path
from pprint import pformat

import yaml

from toolcall_lab.analysis.export import escape_markdown, fenced
from toolcall_lab.records import Case, Json, Trial

_SCRIPTS = yaml.safe_load(Path(__file__).with_name("scripts.yaml").read_bytes())


def _literal(value: object) -> str:
    return pformat(value, width=110, sort_dicts=False)


def client_script(trial: Trial, tool_choice: object) -> str:
    calls = [{"function": call.model_dump()} for call in trial.steps[0].calls]
    reply = {"message": {"role": "assistant", "content": "", "tool_calls": calls}, "done": True}
    return _SCRIPTS["client"].format(
        tools=_literal(list(trial.case.tools)), reply=_literal(reply), tool_choice=tool_choice
    )


def _opening(request: Json, url: str) -> str:
    body = {name: value for name, value in request.items() if name not in ("stream_options", "truncate", "logprobs")}
    return _SCRIPTS["server"].format(request=_literal(body | {"stream": False}), url=url)


def openai_script(request: Json) -> str:
    path = "/responses" if "input" in request else "/completions" if "prompt" in request else "/chat/completions"
    return _opening(request, "http://localhost:11434/v1") + _SCRIPTS["openai"].format(path=path)


def ollama_script(request: Json, template: str | None) -> str:
    """`template` is given when it is not the model's own."""
    creation = _SCRIPTS["create"].format(template=_literal(template)) if template and "messages" in request else ""
    asking = _SCRIPTS["ollama"].format(path="/api/chat" if "messages" in request else "/api/generate")
    return _opening(request, "http://localhost:11434") + creation + asking


def report(case: Case, observed: list[str], versions: list[str], script: str) -> str:
    outcome = f"a call to {case.expect_calls[0].name}" if case.needs_call else "a plain reply"
    expected = f"{case.prompt!r} gets {outcome}."
    points = [f"Expected: {expected}", *(f"Observed: {text}" for text in observed), f"With: {', '.join(versions)}"]
    return "".join(f"- {escape_markdown(point)}\n" for point in points) + "\n" + fenced(script, "python")
