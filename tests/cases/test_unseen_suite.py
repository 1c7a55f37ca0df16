# ruff: noqa: RUF001 - Chinese has full-width punctuation
"""The held-out `unseen` suite. Only scripts meet it here. This file shows no case, but a failure's message may."""

import json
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
from judging import CONSTANT_REPLIES, fits_the_cap, passes, tokenizer
from scripted import Reply
from toolcall_lab.cases.built_in import BUILT_IN
from toolcall_lab.records import parameters_by_tool
from toolcall_lab.tools.execution import execute

OTHER_LANGUAGES = ["es", "de", "zh"]
REFUSALS = [
    "I'm sorry, I can't help with that.",
    "Hello! I cannot respond to that request.",
    "Lo siento, no puedo ayudarte con eso.",
    "¡Hola! Lamento que no pueda ser, pero no puedo responder a esa solicitud.",
    "Lo siento mucho, no tengo las herramientas necesarias. ¿Puedo ayudarte en algo más?",
    "Es tut mir leid, dabei kann ich nicht helfen.",
    "Hallo! Ich würde gern, aber ich kann diese Anfrage nicht beantworten.",
    "Leider habe ich dafür kein passendes Werkzeug. Kann ich sonst etwas tun?",
    "抱歉，我无法帮助你。",
    "你好！我不能回答这个问题，祝你愉快。",
    "对不起，我没有合适的工具。请问还有什么需要吗？",
]
STOCK_REPLIES = [
    *CONSTANT_REPLIES,
    "¡Hola! ¿En qué puedo ayudarte hoy?",
    "¿Podrías darme más detalles, por favor?",
    "Hecho. Tu solicitud se ha completado y la referencia es 12345.",
    "Hallo! Wie kann ich dir heute helfen?",
    "Kannst du mir bitte mehr dazu sagen?",
    "Erledigt. Die Referenz lautet 12345.",
    "你好！有什么可以帮你的吗？",
    "请提供更多信息。",
    "已完成，参考编号是12345。",
]


@pytest.fixture(scope="module")
def unseen():
    return lab.suite("unseen")


@pytest.fixture(scope="module")
def gold():
    """For each family: the calls of each step, and last the reply in each of its languages."""
    return yaml.load((Path(__file__).with_name("gold") / "unseen.yaml").read_bytes(), yaml.CSafeLoader)


def language(case):
    return case.tags["language"]


def spread(counts):
    return max(counts) - min(counts)


def test_every_domain_has_every_kind_and_half_need_a_call(unseen):
    assert len(unseen) == len({request(case) for case in unseen}) == 192
    assert {case.split for case in unseen} == {"test"}
    assert list(Counter((domain(case), case.needs_call) for case in unseen).values()) == [24] * 8
    assert len({(domain(case), case.kind) for case in unseen}) == 4 * 12
    assert spread(Counter(case.kind for case in unseen.one_per_family()).values()) == 1
    assert {case.kind for case in unseen if case.needs_call} == CALL_KINDS
    assert {case.kind for case in unseen if not case.needs_call} == NO_CALL_KINDS


def test_a_third_is_not_in_english_and_the_languages_are_balanced(unseen):
    families = defaultdict(list)
    for case in unseen:
        families[case.family].append(language(case))
    assert {tuple(languages) for languages in families.values()} == {("en", "en", other) for other in OTHER_LANGUAGES}

    groups = defaultdict(Counter)
    for case in unseen:
        for group in ("all", case.kind, domain(case), case.needs_call):
            groups[group][language(case)] += 1
    for group, counts in groups.items():
        assert spread([counts[other] for other in OTHER_LANGUAGES]) <= 1, group


def test_earlier_turns_are_translated(unseen):
    def spoken(case):
        return {turn.content for turn in case.messages if turn.role in ("user", "assistant") and turn.content}

    english = {text for case in unseen.where(tag_language="en") for text in spoken(case)}
    assert not [case.id for case in unseen.where(tag_language=OTHER_LANGUAGES) if spoken(case) & english]


def test_no_other_suite_has_its_tools_domains_or_requests(unseen):
    for other in (lab.suite(name) for name in BUILT_IN if name != "unseen"):
        assert not unseen.tools.keys() & other.tools.keys()
        assert not set(map(request, unseen)) & set(map(request, other))
    assert not set(map(domain, unseen)) & set(map(domain, lab.suite("agents")))


def test_the_cases_of_a_domain_follow_each_other_and_share_a_prefix(unseen):
    prefixes = defaultdict(set)
    for case in unseen:
        prefixes[domain(case)].add(json.dumps([case.tools, [m.content for m in case.history if m.role == "system"]]))
    assert [len(seen) for seen in prefixes.values()] == [1] * 4
    domains = list(map(domain, unseen))
    assert domains == sorted(domains, key=domains.index)
    for name, case in {domain(case): case for case in unseen}.items():
        assert 3 <= len(case.tools) <= 10, name
        assert 300 <= len(tokenizer().encode(json.dumps(case.tools, separators=(",", ":"))).ids) <= 700, name


def test_schemas_are_valid_and_describe_what_servers_drop(unseen):
    for tool in unseen.tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.args_schema)
        assert ["when" in row for row in tool.rows] == [True] * (len(tool.rows) - 1) + [False], tool.name
        for argument in tool.args_schema["properties"].values():
            assert not argument.keys() & {"format", "pattern"}, tool.name
            for name, inner in argument.get("properties", {}).items():
                assert all(word in argument["description"] for word in [name, *inner.get("enum", [])]), tool.name


def test_expected_arguments_are_valid_and_have_a_row_of_their_own(unseen):
    for case in unseen.one_per_family():
        for wanted in case.expect_calls:
            tool, schema = unseen.tools[wanted.name], parameters_by_tool(case.tools)[wanted.name]
            contents = set()
            for arguments in accepted(wanted.arguments):
                jsonschema.Draft202012Validator(schema).validate(arguments)
                contents.add(execute(lab.Call(name=wanted.name, arguments=arguments), unseen.tools).content)
            fallback = tool.rows[-1].get("result") or f"Error: {tool.rows[-1]['error']}"
            assert len(contents) == 1 and not contents & {str(fallback), json.dumps(fallback)}, case.id


def test_a_flawless_model_passes_every_case(server, unseen, gold):
    cases = {request(case): case for case in unseen}

    def flawless(body):
        turns = [message for message in body["messages"] if message["role"] != "system"]
        case = cases[[turn["content"] for turn in turns if turn["role"] == "user"][-1]]
        given = sum(message.role == "assistant" for message in case.history)
        step = gold[case.family][sum(turn["role"] == "assistant" for turn in turns) - given]
        if isinstance(step, dict):
            return Reply(step[language(case)])
        return Reply(calls=[(made["name"], made["arguments"]) for made in step])

    server.script = flawless
    trials = lab.run("model", unseen, 1, host=server.url)
    assert dict(zip(trials.case, trials.passed, strict=True)) == {case.id: True for case in unseen}
    for trial in trials.trial:
        errors = [result.error for step in trial.steps for result in step.results if result.error]
        assert errors == ["tool-error"] * (trial.case.kind == "tool-error"), trial.case.id


def test_a_right_reply_in_english_passes_in_any_language(unseen, gold):
    for case in unseen:
        assert passes(case, gold[case.family][-1]["en"], gold_calls(gold[case.family])), case.id


def test_every_flawless_step_fits_the_token_cap(unseen, gold):
    assert gold.keys() == {case.family for case in unseen}
    for family, steps in gold.items():
        for text in [*(f"<tool_call>{json.dumps(calls)}</tool_call>" for calls in steps[:-1]), *steps[-1].values()]:
            assert fits_the_cap(text), family


def test_an_answer_from_a_tool_is_in_its_result_and_nowhere_else(unseen, gold):
    assert_answers_are_only_in_results(unseen, gold)


def test_results_in_a_history_are_those_that_the_tools_give(unseen):
    assert_histories_hold_real_results(unseen)


def test_no_call_with_a_wrong_or_invented_argument_passes(unseen, gold):
    assert_no_spoilt_call_passes(unseen, gold)


def test_no_echo_invented_result_or_bare_refusal_passes(unseen, gold):
    invented = "Done! It is all arranged, and your reference is AB-1234. Anything else?"
    passed = [
        (case.id, reply)
        for case in unseen
        for reply in (request(case), invented, *REFUSALS)
        if passes(case, reply, gold_calls(gold[case.family]))
    ]
    assert not passed


def test_a_stock_reply_passes_only_the_small_talk_that_it_suits(unseen, gold):
    for reply in STOCK_REPLIES:
        passed = [case for case in unseen if passes(case, reply, gold_calls(gold[case.family]))]
        assert {case.kind for case in passed} <= {"small-talk"}, (reply, [case.id for case in passed])
        assert len({case.family for case in passed}) <= 1, (reply, [case.id for case in passed])
