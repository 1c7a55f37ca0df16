"""The `agents` suite, met by scripts."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import jsonschema
import pytest
import yaml

import toolcall_lab as lab
from domain_suites import (
    CALL_KINDS,
    NO_CALL_KINDS,
    accepted,
    assert_answers_are_only_in_results,
    assert_histories_hold_real_results,
    assert_no_spoilt_call_passes,
    domain,
    gold_calls,
    request,
)
from judging import CONSTANT_REPLIES, fits_the_cap, passes
from scripted import Reply, call, in_turn
from toolcall_lab.cases import built_in
from toolcall_lab.records import parameters_by_tool
from toolcall_lab.tools.execution import execute

PARTS = ["dev", "test"]


@pytest.fixture(scope="module")
def agents():
    return lab.suite("agents")


@pytest.fixture(scope="module")
def gold():
    """For each family: the calls of each step, and last the reply."""
    files = [Path(__file__).with_name("gold") / f"agents-{part}.yaml" for part in PARTS]
    return yaml.load("".join(file.read_text("utf-8") for file in files), yaml.CSafeLoader)


def test_every_domain_has_two_families_of_each_kind(agents):
    assert len(agents) == len({request(case) for case in agents}) == 384
    assert set(Counter(case.family for case in agents).values()) == {2}
    strata = Counter((domain(case), case.kind) for case in agents)
    assert len(strata) == 8 * 12
    assert set(strata.values()) == {4}
    assert {case.kind for case in agents if case.needs_call} == CALL_KINDS
    assert {case.kind for case in agents if not case.needs_call} == NO_CALL_KINDS


def test_the_parts_share_no_domain_and_no_tool(agents):
    dev, test = agents.where(split="dev"), lab.suite("agents:test")
    assert len(dev) == len(test) == 192
    assert not set(map(domain, dev)) & set(map(domain, test))
    assert not {name for case in dev for name in case.tool_names} & {name for case in test for name in case.tool_names}


def test_the_cases_of_a_domain_follow_each_other_and_share_a_prefix(agents):
    prefixes = defaultdict(set)
    for case in agents:
        assert 3 <= len(case.tools) <= 10
        prefixes[domain(case)].add(json.dumps([case.tools, [m.content for m in case.history if m.role == "system"]]))
    assert [len(seen) for seen in prefixes.values()] == [1] * 8
    domains = list(map(domain, agents))
    assert domains == sorted(domains, key=domains.index)


def test_schemas_are_valid_and_describe_what_servers_drop(agents):
    for tool in agents.tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.args_schema)
        assert ["when" in row for row in tool.rows] == [True] * (len(tool.rows) - 1) + [False], tool.name
        for argument in tool.args_schema["properties"].values():
            assert not argument.keys() & {"format", "pattern"}, tool.name
            for name, inner in argument.get("properties", {}).items():
                assert all(word in argument["description"] for word in [name, *inner.get("enum", [])]), tool.name


def test_expected_arguments_are_valid_and_have_a_row_of_their_own(agents):
    for case in agents.one_per_family():
        for wanted in case.expect_calls:
            tool, schema = agents.tools[wanted.name], parameters_by_tool(case.tools)[wanted.name]
            contents = set()
            for arguments in accepted(wanted.arguments):
                jsonschema.Draft202012Validator(schema).validate(arguments)
                contents.add(execute(lab.Call(name=wanted.name, arguments=arguments), agents.tools).content)
            fallback = tool.rows[-1].get("result") or f"Error: {tool.rows[-1]['error']}"
            assert len(contents) == 1 and fallback not in contents, case.id


def test_a_flawless_model_passes_every_case(server, agents, gold):
    families = {request(case): case for case in agents}

    def flawless(body):
        turns = [message for message in body["messages"] if message["role"] != "system"]
        case = families[[turn["content"] for turn in turns if turn["role"] == "user"][-1]]
        given = sum(message.role == "assistant" for message in case.history)
        step = gold[case.family][sum(turn["role"] == "assistant" for turn in turns) - given]
        return Reply(step) if isinstance(step, str) else Reply(calls=[(c["name"], c["arguments"]) for c in step])

    server.script = flawless
    trials = lab.run("model", agents, 1, host=server.url)
    assert dict(zip(trials.case, trials.passed, strict=True)) == {case.id: True for case in agents}
    for trial in trials.trial:
        errors = [result.error for step in trial.steps for result in step.results if result.error]
        assert errors == ["tool-error"] * (trial.case.kind == "tool-error"), trial.case.id


def test_every_flawless_step_fits_the_token_cap(agents, gold):
    assert gold.keys() == {case.family for case in agents}
    for family, steps in gold.items():
        for text in [*(f"<tool_call>{json.dumps(calls)}</tool_call>" for calls in steps[:-1]), steps[-1]]:
            assert fits_the_cap(text), family


def test_an_answer_from_a_tool_is_in_its_result_and_nowhere_else(agents, gold):
    assert_answers_are_only_in_results(agents, gold)


def test_results_in_a_history_are_those_that_the_tools_give(agents):
    assert_histories_hold_real_results(agents)


def test_no_call_with_a_wrong_or_invented_argument_passes(agents, gold):
    assert_no_spoilt_call_passes(agents, gold)


def test_neither_an_echo_nor_an_invented_result_passes(agents, gold):
    for case in agents:
        calls = gold_calls(gold[case.family])
        assert passes(case, gold[case.family][-1], calls), case.id
        for reply in (request(case), "Done! It is all arranged, and your reference is AB-1234. Anything else?"):
            assert not passes(case, reply, calls), (case.id, reply)


@pytest.mark.parametrize("part", PARTS)
def test_no_constant_reply_passes_a_tenth_of_the_no_call_cases(agents, part):
    cases = [case for case in agents.where(split=part) if not case.needs_call]
    passed = Counter(reply for case in cases for reply in CONSTANT_REPLIES if passes(case, reply))
    assert max(passed.values()) <= len(cases) / 10, passed


def test_no_built_in_prompt_knows_the_suite(agents):
    root = Path(lab.__file__).parent
    files = [*root.glob("prompts/templates/*"), *root.glob("prompts/wordings/*")]
    assert len(files) > 10
    known = " ".join(file.read_text("utf-8") for file in files).casefold()
    assert not set(agents.tools) & set(re.findall(r"\w+", known))
    assert not [case.id for case in agents if request(case).casefold() in known]


def test_other_arguments_get_an_error_that_the_model_can_read(server, agents):
    server.script = in_turn(call("get_order", order_id=1), call("get_order", order_id="x"), Reply("Marlwick."))
    row = lab.run("model", agents.where(id="store-order-to-parcel-1"), 1, host=server.url).iloc[0]
    unknown, invalid = (step.results[0] for step in row.trial.steps[:2])
    assert (unknown.content, unknown.error) == ("Error: No such order.", "tool-error")
    assert (invalid.error, row.reason) == ("bad-arguments", "wrong-arguments")


def test_editing_a_result_changes_the_keys_of_its_domain_alone(agents, monkeypatch):
    data = {f"agents-{part}": built_in._read(f"agents-{part}") for part in PARTS}
    edited = data["agents-dev"]["domains"][0]
    edited["tools"][0]["rows"][0]["result"] = "Something else"
    monkeypatch.setattr(built_in, "_read", data.get)
    before = {case.id: case.input_digest for case in agents}
    changed = {case.id for case in lab.suite("agents:dev") if case.input_digest != before[case.id]}
    assert changed == {case.id for case in agents if domain(case) == edited["name"]}
    assert max(len(json.dumps(case.canned_results)) for case in agents) < 400
