"""Faults that people have reported, planted in a real Ollama. A `format` makes SmolLM2-135M write known text."""

import json
import subprocess
import sys

import pytest
from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from pydantic import BaseModel, Field

import toolcall_lab as lab

pytestmark = pytest.mark.ollama

TURNS = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .ToolCalls }}MARKER{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}
{{- end }}{{ else }}{{ .Content }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
BARE = "{{ json .Tools }}" + TURNS.replace("MARKER", "")
CALL = {"name": "tide_height", "arguments": {"port": "Alder"}}


@tool
def tide_height(port: str) -> str:
    """Gives the height of the tide."""
    return "3 m"


def declared(name, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    return {"name": name, "description": "Does it.", "parameters": {"type": "object", "properties": properties}}


@pytest.fixture
def diagnose(small):
    def planted(template=BARE, writes=None, tools=(tide_height,), expect="tide_height", settings=None, **more):
        name = more.pop("model", small).with_template(template).name
        cap = {"format": {"const": writes}, "num_predict": 40} if writes else {"num_predict": 2}
        chat = ChatOllama(model=name, base_url=small.server.url, **cap, **settings or {})
        return lab.diagnose(chat, tools, more.pop("say", "Tide at Alder?"), expect, samples=2, **more)

    return planted


def text(diagnosis):
    return " ".join(diagnosis.evidence)


def reproduce(diagnosis, small):
    script = diagnosis.reproduction.split("```python")[1].rstrip("`\n")
    run = [sys.executable, "-c", script]
    return subprocess.run(run, env={"SERVER": small.server.url}, check=True, capture_output=True, text=True).stdout


def test_a_healthy_stack_gives_no_finding(diagnose):
    found = diagnose(writes=CALL, tools=[declared("tide_height", port="string")])
    assert found.cause == "none" and found.layers["parsed call"] == "tide_height {'port': 'Alder'}"


def test_a_template_that_prints_only_roles_and_contents(diagnose):
    found = diagnose("{{ range .Messages }}{{ .Role }}: {{ .Content }}\n{{ end }}")
    assert found.cause == "template" and "same prompt with and without" in text(found)
    found = diagnose("{{ if .Tools }}{{ end }}{{ range .Messages }}{{ .Content }}{{ end }}", say="Use tide_height.")
    assert found.cause == "template" and "same prompt with and without" in text(found)


def test_tools_that_vanish_after_a_result(diagnose):
    last_is_user = '{{ $role := "" }}{{ range .Messages }}{{ $role = .Role }}{{ end }}{{ if eq $role "user" }}'
    template = BARE.replace("{{ json .Tools }}", last_is_user + "{{ json .Tools }}{{ end }}")
    history = [
        ("user", "Tide at Alder?"),
        lab.Message(role="assistant", calls=[CALL]),
        lab.Message(role="tool", content="3 m"),
    ]
    for found in (diagnose(template, say="", history=history), diagnose(template, writes=CALL)):
        assert found.cause == "template" and "vanish" in text(found)


def test_a_go_struct_in_place_of_json(diagnose, small):
    found = diagnose(BARE.replace("{{ json .Tools }}", "{{ range .Tools }}{{ .Function }}{{ end }}"))
    assert found.cause == "template" and "Go struct" in text(found)
    assert "<nil>" in reproduce(found, small)


def test_a_bare_call_where_the_parser_waits_for_a_tag(small):
    setup = lab.Setup(lab.SMALL_MODEL, template="chatml", options={"format": {"const": CALL}, "num_predict": 40})
    found = lab.diagnose(setup, [tide_height], "Tide at Alder?", "tide_height", samples=2)
    assert found.cause == "parser" and "no abstention" in text(found) and "<tool_call>" in text(found)
    shown = reproduce(found, small)
    assert "<tools>" in shown and "Alder" in shown.split("reply:")[1] and "tool_calls" not in shown


def test_an_invented_tool_that_the_parser_hides(diagnose):
    # The forced text is a JSON list, so its bracket serves as the tag.
    found = diagnose("{{ json .Tools }}" + TURNS.replace("MARKER", "[\n"), writes=[CALL | {"name": "moon_phase"}])
    assert found.cause == "model" and "moon_phase, a tool that was never offered" in text(found)
    assert "parser hid" in text(found) and "tokens were generated" in text(found)


def test_more_tools_than_the_window_holds(diagnose):
    padding = [declared(f"padding_{n}", text="string") for n in range(40)]
    found = diagnose(tools=[tide_height, *padding], expect="no-call", settings={"num_ctx": 512})
    assert found.cause == "context" and "num_ctx 512" in text(found) and "(tide_height, padding_0" in text(found)
    assert "padding_39" not in text(found)


def test_the_servers_window_can_be_read(small):
    assert small.window() >= 4096


def test_schema_keywords_that_chat_ollama_drops(diagnose, small):
    class Place(BaseModel):
        port: str

    @tool
    def survey(place: Place, days: int = Field(1, ge=1), code: str = Field(pattern="^A"), note: str | None = None):
        """Surveys a port."""

    found = diagnose(tools=[survey], expect="survey")
    assert found.cause == "client"
    for path in ["place.properties", "days.minimum", "days.default", "code.pattern", "note.anyOf"]:
        assert f"survey.parameters.properties.{path}" in text(found)
    assert "minimum" in found.reproduction and "minimum" not in reproduce(found, small)


def test_a_string_that_arrives_as_a_list(diagnose):
    writes = {"name": "save_note", "arguments": {"text": "[1, 2]"}}
    found = diagnose(writes=writes, tools=[declared("save_note", text="string")], expect="save_note")
    assert found.cause == "client" and "arrives as a list" in text(found)


def test_a_tool_choice_that_is_never_sent(diagnose):
    found = diagnose(tool_choice="required")
    assert found.cause == "client" and "never sent" in text(found)


def test_numbers_in_quotes_are_recoverable(diagnose):
    writes = {"name": "add_crates", "arguments": {"a": "8", "b": "5"}}
    found = diagnose(writes=writes, tools=[declared("add_crates", a="integer", b="integer")], expect="add_crates")
    assert found.cause == "model" and "recoverable" in text(found)
    assert "Strict: {'a': '8', 'b': '5'}" in text(found) and "Coerced: {'a': 8, 'b': 5}" in text(found)


def test_two_bos_tokens_are_judged_on_tokens(diagnose, adds_bos):
    template = "<|im_start|>system\n" + BARE  # that is SmolLM2's BOS, and its tokenizer adds none
    request = {"writes": CALL, "tools": [declared("tide_height", port="string")]}
    assert diagnose(template, **request).cause == "none"
    found = diagnose(template, model=adds_bos, **request)
    assert found.cause == "tokenizer" and "2 BOS tokens" in json.dumps(found.as_json())
