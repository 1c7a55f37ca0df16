"""The one loop, in each of its three styles."""

import asyncio

import pytest

import toolcall_lab as lab
from scripted import Reply, call, in_turn

PUNE = {"city": "Pune"}
CALLS = {
    "chat": call("current-weather", **PUNE),
    "raw": Reply('Let me look.\n<tool_call>{"name": "current-weather", "arguments": {"city": "Pune"}}</tool_call>'),
    "react": Reply("Thought: Look it up.\nAction: current-weather\nAction Input: Pune"),
}


def answer(style, text):
    return Reply(f"Action: Response To Human\nAction Input: {text}" if style == "react" else text)


def agent(server, style="chat", *replies, tools=None, **factors):
    server.script = in_turn(*replies)
    return lab.Agent(lab.Setup("model", agent=style, **factors), tools or lab.demo_tools(), host=server.url)


@pytest.mark.parametrize("style", CALLS)
def test_each_style_gives_the_same_history_and_carries_on(server, style):
    talker = agent(server, style, CALLS[style], answer(style, "Sunny."), answer(style, "Any time."))
    first = talker.chat("Weather?")
    assert [message.role for message in first.messages] == ["user", "assistant", "tool", "assistant"]
    assert first.messages[1].calls == (lab.Call(name="current-weather", arguments=PUNE),)
    assert first.answer == "Sunny."
    second = talker.chat("Thanks", history=first)
    assert second.messages[:4] == first.messages and second.answer == "Any time."
    assert "24 degrees" in second.steps[0].prompt and "Sunny." in second.steps[0].prompt
    assert repr(lab.transcript(second)).count("Thanks") == 1


@pytest.mark.parametrize("style", CALLS)
def test_each_style_stops_at_the_step_limit(server, style):
    conversation = agent(server, style, *[CALLS[style]] * 40, max_steps=30).chat("Weather?")
    assert (len(conversation.steps), len(conversation.results), conversation.answer) == (30, 30, "")


def test_raw_returns_results_by_name_without_a_final_answer(server):
    talker = agent(server, "raw", Reply("[current-weather(city='Pune'), compute-pi(digits=3)]"), template="llama3.2")
    assert {result.name: result.content[:5] for result in talker.call_tools("Both")} == {
        "current-weather": "It is",
        "compute-pi": "3.142",
    }
    [request] = server.generations
    assert request["raw"] is True and "<|eot_id|>" in request["options"]["stop"]


def test_raw_gives_tools_to_a_model_without_tool_support(server):
    server.models["model"] = {"template": "[INST] {{ .Prompt }}[/INST]"}
    talker = agent(server, "raw", Reply('[TOOL_CALLS] [{"name": "current-weather", "arguments": {"city": "Pune"}}]'))
    assert talker.stack.template == "mistral"
    assert "Pune" in talker.call_tools("Weather?")[0].content


def test_react_is_stopped_before_it_invents_an_observation(server):
    invented = Reply(CALLS["react"].text + "\nObservation: Snow.\nAction: Response To Human\nAction Input: Snow.")
    conversation = agent(server, "react", invented, answer("react", "Sunny.")).chat("Weather?")
    first, second = server.generations
    assert "Observation:" in first["options"]["stop"] and not first.get("tools")
    assert [message["content"] for message in second["messages"][2:]] == [
        CALLS["react"].text,
        f"Observation: {conversation.results[0].content}",
    ]


@pytest.mark.parametrize(
    "text", ['to="a@example.com", subject="Hi, all", text="A, b"', 'a@example.com, Subject: "Hi, all", text: A, b']
)
def test_react_values_may_be_labelled(server, text):
    office = lab.ReactTools("local")
    agent(server, "react", Reply(f"Action: Send Email\nAction Input: {text}"), tools=office).call_tools("Go")
    assert [(email.to, email.subject, email.text) for email in office.outbox] == [("a@example.com", "Hi, all", "A, b")]


def test_react_does_not_run_an_action_that_was_cut_off(server):
    conversation = agent(server, "react", Reply(CALLS["react"].text[:-2], done_reason="length")).chat("Weather?")
    assert conversation.steps[0].malformed and not conversation.results


def test_errors_go_back_to_the_model_and_are_recorded(server):
    def explode() -> str:
        """Fails."""
        raise OSError("disk on fire")

    replies = [call("ghost"), call("compute-pi", digits="many"), call("explode"), Reply("Sorry.")]
    conversation = agent(server, "chat", *replies, tools=[*lab.demo_tools(), explode]).chat("Go")
    assert [result.error for result in conversation.results] == ["unknown-tool", "bad-arguments", "tool-error"]
    assert "disk on fire" in server.generations[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("text", ["[1, 2]", "{{1}}", "line\u2028break"])
def test_a_string_argument_stays_as_the_model_wrote_it(server, text):
    def save_note(text: str) -> str:
        """Saves a note."""
        return text

    assert agent(server, "chat", call("save_note", text=text), tools=[save_note]).call_tools("Go")[0].content == text


def test_arguments_are_recorded_before_coercion(server):
    conversation = agent(server, "chat", call("compute-pi", digits="2"), Reply("Done.")).chat("Go")
    assert (conversation.steps[0].calls[0].arguments, conversation.results[0].content) == ({"digits": "2"}, "3.14")


def test_two_streamed_calls_at_one_index_stay_two(server):
    both = Reply(calls=[("current-weather", PUNE), ("compute-pi", {"digits": 1})])
    assert [result.name for result in agent(server, "chat", both).call_tools("Go")] == ["current-weather", "compute-pi"]


def test_streaming_gives_results_then_text_then_the_conversation(server):
    result, *words, conversation = agent(server, "chat", CALLS["chat"], Reply("It is sunny.")).stream("Weather?")
    assert (result.name, words, conversation.answer) == ("current-weather", ["It", " is", " sunny."], "It is sunny.")


def test_it_can_be_awaited_or_called_inside_a_running_loop(server):
    talker = agent(server, "chat", *[CALLS["chat"], Reply("Sunny.")] * 3)

    async def as_in_jupyter():
        streamed = [event async for event in talker.astream("Weather?")]
        return [await talker.achat("Weather?"), talker.chat("Weather?"), streamed[-1]], streamed[1]

    conversations, text = asyncio.run(as_in_jupyter())
    assert [conversation.answer for conversation in conversations] == ["Sunny."] * 3 and text == "Sunny."
