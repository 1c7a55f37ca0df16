"""A diagnosis runs a user's tool only for a call that the user expects."""

import pytest

from diagnose.tide_tool import ASK, failing_when, text
from scripted import call


@pytest.fixture
def real_tools():
    def tide_height(port: str):
        """Tide height."""
        ran.append(port)
        return 3

    def delete_file(path: str):
        """Delete a file."""
        ran.append(path)

    ran = []
    return [tide_height, delete_file], ran


def test_no_real_tool_runs_for_an_unwanted_call_or_for_the_counter_prompt(server, diagnose, real_tools):
    tools, ran = real_tools
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1, call("delete_file", path="a"))
    found = diagnose("Morning!", tools=tools)
    assert found.cause == "sampler" and "gets a call at a rate of 1.00" in text(found) and not ran


def test_a_wrong_tool_is_not_run_and_is_the_failure(server, diagnose, real_tools):
    tools, ran = real_tools
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1, call("delete_file", path="a"))
    found = diagnose(*ASK, tools=tools)
    assert found.cause == "sampler" and "wrong-tool" in text(found) and set(ran) == {"Alder"}


def test_a_further_call_is_not_run_and_leaves_a_check_on_the_reply_unjudged(server, diagnose, real_tools):
    tools, ran = real_tools
    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "tool", call("delete_file", path="a"))
    assert diagnose(*ASK, tools=tools, samples=2).cause == "none"
    found = diagnose(*ASK, tools=tools, samples=2, checks={"expect_text": "3"})
    assert found.cause == "undetermined" and "2 could not be judged" in text(found) and set(ran) == {"Alder"}


def test_an_agent_that_cannot_be_stopped_is_sent_no_request_that_the_kit_made_up(diagnose):
    def plain(messages):
        asked.add(messages[-1]["content"])
        return "Hi." if "Chat with the user" in str(messages) else ""

    asked = set()
    found = diagnose("Morning!", model=plain)
    assert found.cause == "wording" and "--counter-prompt" in text(found) and asked == {"Morning!"}
