"""The chat model that takes ChatOllama's place, as `toolcall-lab guard` writes it."""

import json
import math
import socket
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from pydantic import BaseModel

import toolcall_lab as lab
from scripted import Reply
from toolcall_lab.cli import main
from toolcall_lab.guard.chat_model import GuardedChat


class Boat(BaseModel):
    name: str
    metres: int


def chatty(body):
    if body.get("format"):
        return Reply('{"name": "Petrel", "metres": 9}')
    return Reply(" calm.", top={" chat": math.log(0.99)})


@pytest.fixture
def load(server):
    server.script = chatty
    assert main(["guard", "--model", "model", "--host", server.url, "--out", "out"]) == 0
    return lambda **given: GuardedChat.load("out/guard.json", **{"base_url": server.url, "model": "model"} | given)


def test_it_is_written_with_no_trial_and_its_card_says_so(load, server):
    assert {path.name for path in Path("out").glob("[!.]*")} == {"card.md", "guard.py", "guard.json", "guard.Modelfile"}
    assert "not been tested" in Path("out/card.md").read_text() and not server.generations
    assert load().bind_tools([Boat]).invoke("Morning!").text.strip() == "calm."


def test_it_is_written_for_ollama_alone_and_over_no_file_of_the_users(server):
    with pytest.raises(lab.LabError, match="Ollama alone"):
        lab.export_guard("openai:model", "out", host=server.url)
    Path("guard.py").write_text("mine")
    with pytest.raises(lab.LabError, match=r"guard\.py exists"):
        lab.export_guard("model", ".", host=server.url)
    assert Path("guard.py").read_text() == "mine"


def test_options_and_a_format_reach_the_server(load, server):
    load(temperature=0.5, num_ctx=8192).bind(options={"num_predict": 7}, format="json").invoke("Morning!")
    [body] = server.generations
    assert [body["options"][name] for name in ("temperature", "num_ctx", "num_predict")] == [0.5, 8192, 7]
    assert body["format"] == "json"
    with pytest.raises(TypeError, match="no 'temprature'"):
        load(temprature=0.5)


def test_structured_output_comes_whatever_kind_of_message_it_is(load):
    assert load().with_structured_output(Boat).invoke("Petrel is 9 m long.") == Boat(name="Petrel", metres=9)


def test_a_result_with_the_status_of_an_error_is_shown_as_one_and_ends_a_forced_call(load, server):
    call = {"name": "Boat", "args": {"name": "Petrel", "metres": 9}, "id": "1"}
    so_far = [
        "Petrel?",
        AIMessage("", tool_calls=[call]),
        ToolMessage("no such boat", tool_call_id="1", status="error"),
    ]
    assert load().bind_tools([Boat], tool_choice="Boat").invoke(so_far).text == "calm."
    assert "Result: Error: no such boat" in server.generations[-1]["prompt"]


def test_each_error_names_its_cause(load):
    with pytest.raises(ValueError, match="text alone"):
        load().invoke([HumanMessage([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}])])
    with socket.socket() as unserved, pytest.raises(ConnectionError, match=r"No Ollama answers at 127\.0\.0\.1:"):
        unserved.bind(("127.0.0.1", 0))
        load(base_url=f"127.0.0.1:{unserved.getsockname()[1]}").invoke("Morning!")
    settings = Path("out/guard.json")
    for content, message in [
        (json.dumps(json.loads(settings.read_text()) | {"threshold": 50}), "0 to 1"),
        (json.dumps(json.loads(settings.read_text()) | {"report": True}), "no setting 'report'. Remove it"),
        ("a: 1", "not a guard"),
    ]:
        settings.write_text(content)
        with pytest.raises(ValueError, match=message):
            load()
