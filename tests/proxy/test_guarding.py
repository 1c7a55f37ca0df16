"""The guard in the proxy, between real clients and a scripted server."""

import json
import logging
import threading
from pathlib import Path

import httpx
import pytest
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI

from drafts import HOLD_ALL, PASS_ALL, TIDE
from proxying import proxy_to
from scripted import Reply, call, in_turn
from toolcall_lab.cli import main

OLLAMA, OPENAI = "/api/chat", "/v1/chat/completions"
each_path = pytest.mark.parametrize("path", [OLLAMA, OPENAI])
WRITTEN = '<tool_call>{"name": "tide", "arguments": {"port": "Alder", "days": "2"}}</tool_call>'
ASKED = [{"role": "user", "content": "Tide at Alder for 2 days?"}]


def post(url, path, **fields):
    body = {"model": "model", "messages": ASKED, "tools": [TIDE], "stream": False} | fields
    return httpx.post(url + path, json=body)


def message_of(response):
    body = response.json()
    return body["message"] if "message" in body else body["choices"][0]["message"]


@pytest.fixture(params=["ollama", "openai"])
def client_at(request):
    if request.param == "ollama":
        return lambda url: ChatOllama(model="model", base_url=url).bind_tools([TIDE])
    return lambda url: ChatOpenAI(model="model", base_url=f"{url}/v1", api_key="none").bind_tools([TIDE])


@pytest.mark.parametrize("streams", [False, True])
def test_a_client_gets_a_rescued_call_and_a_reply_in_place_of_a_held_one(server, client_at, streams):
    def ask(guard):
        with proxy_to(server.url, guard=guard) as url:
            if not streams:
                return client_at(url).invoke(ASKED)
            first, *others = client_at(url).stream(ASKED)
            return sum(others, first)

    server.script = lambda body: Reply(WRITTEN if body.get("tools") else "I cannot say.")
    rescued, held = ask(PASS_ALL), ask(HOLD_ALL)
    [made] = rescued.tool_calls
    assert (rescued.content, made["name"], made["args"]) == ("", "tide", {"port": "Alder", "days": 2}) and made["id"]
    assert (held.content, held.tool_calls) == ("I cannot say.", [])


@each_path
def test_a_call_that_passes_is_the_servers_own_reply(server, path):
    server.script = lambda body: call("tide", port="Alder")
    with proxy_to(server.url, guard=PASS_ALL) as url:
        guarded = post(url, path).json()
    direct = post(server.url, path).json()
    direct.pop("logprobs", None)
    assert guarded == direct


def test_finish_reason_follows_what_is_delivered(server):
    def finish_reason(guard, *replies):
        server.script = in_turn(*replies)
        with proxy_to(server.url, guard=guard) as url:
            return post(url, OPENAI).json()["choices"][0]["finish_reason"]

    assert finish_reason(PASS_ALL, Reply(WRITTEN)) == "tool_calls"
    assert finish_reason(HOLD_ALL, call("tide", port="Alder"), Reply('{"kind": "chat"}'), Reply("No.")) == "stop"
    assert finish_reason(PASS_ALL, Reply("The tide is", done_reason="length")) == "length"


@pytest.mark.parametrize(
    ("path", "message", "own"),
    [
        (OLLAMA, {"content": "This one?", "images": ["aGk="]}, {"options": {"temperature": 0.7}, "keep_alive": 5}),
        (
            OPENAI,
            {"content": [{"type": "text", "text": "This one?"}, {"type": "image_url", "image_url": {"url": "aGk="}}]},
            {"temperature": 0.7, "user": "me"},
        ),
    ],
)
def test_every_request_keeps_the_clients_images_and_options(server, path, message, own):
    server.script = lambda body: call("tide", port="Birch") if body.get("tools") else Reply("No.")
    with proxy_to(server.url, guard=HOLD_ALL) as url:
        assert message_of(post(url, path, messages=[{"role": "user", **message}], **own))["content"] == "No."
    assert len(server.generations) > 1
    for body in server.generations:
        assert own.items() <= body.items() and "aGk=" in json.dumps(body["messages"])


@each_path
def test_tool_choice_is_heeded_even_if_the_server_ignores_it(server, path):
    server.script = lambda body: call("tide", port="Birch") if body.get("tools") else Reply("No.")
    with proxy_to(server.url, guard=HOLD_ALL) as url:
        assert message_of(post(url, path, tool_choice="required"))["tool_calls"]
    with proxy_to(server.url, guard=PASS_ALL) as url:
        assert not message_of(post(url, path, tool_choice="none")).get("tool_calls")


@pytest.mark.parametrize(
    ("path", "fields"), [(OLLAMA, {"format": "json"}), (OPENAI, {"response_format": {"type": "json_object"}})]
)
def test_json_that_the_client_asked_for_is_no_call(server, path, fields):
    fixture = '{"name": "tide", "arguments": {"port": "Alder"}}'
    server.script = lambda body: Reply(fixture)
    with proxy_to(server.url, guard=PASS_ALL) as url:
        message = message_of(post(url, path, **fields))
    assert message["content"] == fixture and not message.get("tool_calls")


def test_one_call_is_rescued_if_parallel_calls_are_off(server):
    server.script = lambda body: Reply(WRITTEN * 2)
    with proxy_to(server.url, guard=PASS_ALL) as url:
        assert len(message_of(post(url, OPENAI))["tool_calls"]) == 2
        assert len(message_of(post(url, OPENAI, parallel_tool_calls=False))["tool_calls"]) == 1


def completion(finish_reason, *arguments):
    entries = [
        {"id": f"id{place}", "function": {"name": "tide", "arguments": text}, "signature": "kept"}
        for place, text in enumerate(arguments)
    ]
    return {"choices": [{"message": {"content": None, "tool_calls": entries}, "finish_reason": finish_reason}]}


def answer(wired, reply, path=OPENAI, **fields):
    wired.script = lambda handler: handler.whole(json.dumps(reply).encode())
    with proxy_to(wired.url, guard=PASS_ALL) as url:
        return post(url, path, **fields)


def test_no_call_goes_unchecked_beside_one_that_was_cut_off(wired):
    [choice] = answer(wired, completion("length", '{"port": "Birch"}', '{"port": "Al')).json()["choices"]
    assert choice["finish_reason"] == "length" and "tool_calls" not in choice["message"]


def test_a_mended_call_keeps_the_servers_own_fields(wired):
    [entry] = message_of(answer(wired, completion("tool_calls", '{"port": "Alder", "days": "2"}')))["tool_calls"]
    assert entry["signature"] == "kept" and json.loads(entry["function"]["arguments"])["days"] == 2


@pytest.mark.parametrize("streams", [False, True])
def test_a_whole_reply_with_no_finish_reason_is_checked_and_delivered(wired, streams):
    reply = completion(None, '{"port": "Alder", "days": "2"}')
    response = answer(wired, reply, stream=streams)
    assert response.status_code == 200 and r"\"days\": 2" in response.text

    words = {"choices": [{"message": {"content": "High at noon."}}]}
    response = answer(wired, words, stream=streams)
    assert response.status_code == 200 and "High at noon." in response.text


@each_path
def test_nothing_of_the_sorting_reaches_the_client(server, path):
    server.script = in_turn(Reply("Which port?"), Reply('{"kind": "request"}', done_reason="length"))
    with proxy_to(server.url, guard={"sorting": True}) as url:
        response = post(url, path)
    assert len(server.generations) == 2
    assert message_of(response)["content"] == "Which port?"
    assert "length" not in response.text


def test_a_reply_with_no_choice_is_an_error(wired):
    assert answer(wired, {"choices": []}).status_code == 502


def test_an_error_that_comes_with_status_200_keeps_its_reason(wired):
    response = answer(wired, {"error": "model not loaded"})
    assert response.status_code == 502 and "model not loaded" in response.text


def test_a_request_that_only_loads_the_model_is_passed_on(wired):
    loaded = {"done": True, "done_reason": "load"}
    assert answer(wired, loaded, OLLAMA, messages=[]).json() == loaded


@each_path
def test_a_request_with_no_tools_is_passed_on_as_it_is(server, path):
    server.script = lambda body: Reply(WRITTEN)
    with proxy_to(server.url, guard="default") as url:
        assert message_of(post(url, path, tools=[]))["content"] == WRITTEN
    assert server.generations == [{"model": "model", "messages": ASKED, "tools": [], "stream": False}]


@each_path
@pytest.mark.parametrize("status", [400, 501])
def test_a_server_that_refuses_log_probabilities_is_asked_without_and_the_record_says_so(server, path, status, caplog):
    caplog.set_level(logging.INFO)
    server.script = lambda body: (
        Reply("no logprobs", status=status) if body.get("logprobs") else call("tide", port="Alder")
    )
    with proxy_to(server.url, guard=PASS_ALL, record=Path("chats.jsonl")) as url:
        assert message_of(post(url, path))["tool_calls"]
    [exchange] = map(json.loads, Path("chats.jsonl").read_text().splitlines())
    assert "logprobs" not in exchange["request"]
    for account in (str(exchange["guard"]), caplog.text):
        assert "passed tide" in account and "no log-probabilities" in account


@each_path
@pytest.mark.parametrize("status", [401, 404, 429, 500])
def test_the_servers_error_reaches_the_client(server, path, status):
    server.script = lambda body: Reply("not today", status=status)
    with proxy_to(server.url, guard="default") as url:
        response = post(url, path)
    assert (response.status_code, response.json()) == (status, {"error": "not today"})


@each_path
def test_a_check_that_fails_gives_an_error_and_never_the_call(server, path, monkeypatch):
    server.script = lambda body: call("tide", port="Alder")
    monkeypatch.setattr("toolcall_lab.guard.decision.chance_of", lambda signals: 1 / 0)
    with proxy_to(server.url, guard="default") as url:
        response = post(url, path)
    assert response.status_code == 500 and "The guard failed" in response.text and "Alder" not in response.text


def test_several_replies_at_once_are_refused(server):
    with proxy_to(server.url, guard="default") as url:
        response = post(url, OPENAI, n=2)
    assert response.status_code == 400 and "`n`" in response.text and not server.generations


def test_the_guard_asks_no_more_once_its_client_hangs_up(server, caplog):
    caplog.set_level(logging.INFO)
    has_hung_up = threading.Event()
    server.script = lambda body: has_hung_up.wait(10) and call("tide", port="Birch")
    with proxy_to(server.url, guard=HOLD_ALL) as url:
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(url + OLLAMA, json={"model": "model", "messages": ASKED, "tools": [TIDE]}, timeout=1)
        post(url, "/api/show")  # by its reply, the proxy has seen the hang-up
        has_hung_up.set()
    assert len(server.generations) == 1 and "the client hung up" in caplog.text


def test_wrong_settings_stop_the_command(server, capsys):
    Path("mine.yaml").write_text("triage: ''")
    assert main(["proxy", "--host", server.url, "--port", "0", "--guard", "mine.yaml"]) == 2
    assert "no setting 'triage'" in capsys.readouterr().err
