import json
from collections import Counter

import pytest

import toolcall_lab as lab
from judging import CONSTANT_REPLIES, fits_the_cap, passes
from scripted import Reply, call, in_turn
from toolcall_lab.cases.matching import mentions
from toolcall_lab.tools.execution import execute


@pytest.fixture(scope="module")
def everyday():
    return lab.suite("everyday")


def test_everyday_is_varied_and_split_by_family(everyday):
    assert len({case.prompt for case in everyday}) == len(everyday) >= 160
    dev, test = (everyday.where(split=split) for split in ("dev", "test"))
    assert len(dev) + len(test) == len(everyday)
    assert not {case.family for case in dev} & {case.family for case in test}
    assert Counter(case.kind for case in dev) == Counter(case.kind for case in test)
    assert len({case.kind for case in dev}) == 10
    assert len(dev.one_per_family()) == len({case.family for case in dev})


def an_accepted(value):
    if isinstance(value, dict):
        return value["contains"] if "contains" in value else an_accepted(value["any_of"][0])
    return value


def right_calls(case):
    return [
        lab.Call(name=wanted.name, arguments={name: an_accepted(value) for name, value in wanted.arguments.items()})
        for wanted in case.expect_calls
    ]


@pytest.mark.parametrize("name", ["classic", "classic-part1", "everyday", "agents", "unseen", "research"])
def test_every_built_in_case_checks_its_reply(name):
    assert all(case.expect_text for case in lab.suite(name))


def test_no_constant_reply_passes_a_tenth_of_the_no_call_cases(everyday):
    cases = [case for case in everyday if not case.needs_call]
    passed = Counter(reply for case in cases for reply in CONSTANT_REPLIES if passes(case, reply))
    assert "Banana." not in passed and max(passed.values()) <= len(cases) / 10, passed


def test_a_flawless_model_passes_everyday_within_the_token_cap(everyday):
    for case in everyday:
        calls, reply = right_calls(case), " ".join(group[0] for group in case.expect_text)
        assert passes(case, reply, calls), case.id
        assert fits_the_cap(f"<tool_call>{json.dumps([each.model_dump() for each in calls])}</tool_call>"), case.id


def test_capitals_must_be_capitals(everyday):
    [case] = everyday.where(id="room-in-capitals-1")
    assert passes(case, "JUNIPER") and not passes(case, "Juniper")


def test_expected_calls_give_the_expected_text(everyday):
    for case in (case for case in everyday if case.expect_calls):
        results = " ".join(execute(each, everyday.tools).content for each in right_calls(case))
        for group in case.expect_text[: len(case.expect_calls)]:  # any others say which value is which
            assert any(mentions(results, text) for text in group), case.id
            assert not any(mentions(case.prompt, text) for text in group), case.id


def test_the_pyramid_task_can_be_passed_in_text(server):
    def action(name, text):
        return Reply(f"Thought: next.\nAction: {name}\nAction Input: {text}")

    server.script = in_turn(
        action("Search", "height of the Great Pyramid"),
        action("Search", "average human height"),
        action("Calculator", "137 / 1.7"),
        action("Send Email", '"reader@example.com", "Height, in humans", "About 80.6, on average."'),
        action("Response To Human", "About 80.6 humans. I sent the email."),
    )
    cases = lab.suite("research").where(family="pyramid")
    row = lab.run(lab.Setup("model", agent="react"), cases, 1, host=server.url).iloc[0]
    assert row.passed
    assert row.trial.steps[3].calls[0].arguments["subject"] == "Height, in humans"
    assert "137 m" in row.trial.steps[0].results[0].content


def test_a_case_cannot_run_a_tool_that_it_was_not_offered(server, everyday):
    server.script = lambda body: call("team_info", team="finance")
    trial = lab.run("model", everyday.where(id="weather-tool-1"), 1, host=server.url).trial[0]
    assert [step.results[0].error for step in trial.steps] == ["unknown-tool"] * 2
