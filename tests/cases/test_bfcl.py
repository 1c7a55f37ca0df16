import json

import pytest

import toolcall_lab as lab
from bfcl_agreement import agreement
from scripted import Reply, call
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.cases import bfcl
from toolcall_lab.cli import main


def test_our_checks_agree_with_bfcls_own():
    results = agreement(every=5)
    is_gold = results.answer == "gold"
    assert results[is_gold].agree.mean() >= 0.99 and results[~is_gold].agree.mean() >= 0.99
    assert results[is_gold].ours.mean() > 0.9 and results[results.answer == "wrong value"].ours.mean() < 0.05


@pytest.mark.parametrize("category", bfcl.CATEGORIES)
def test_a_category_is_whole_and_its_schemas_pass_the_client(category):
    suite = lab.suite(f"bfcl:{category}")
    assert len(suite) == len(bfcl.entries(category))
    assert all(bool(case.expect_calls) != category.endswith("irrelevance") for case in suite)
    tools = [tool for case in suite for tool in case.tools]
    assert len(chat_ollama.request({"input": "", "tools": tools})["tools"]) == len(tools)


@pytest.mark.parametrize("category", ["multi_turn_base", "simple_java", "web_search", ""])
def test_other_categories_are_refused_by_name(category):
    with pytest.raises(lab.LabError, match=f"{category!r} is not supported"):
        lab.suite(f"bfcl:{category}")


def test_only_the_first_replys_calls_are_judged_and_nothing_runs(server):
    server.script = lambda body: call("calculate_triangle_area", base=10, height=5)
    trials = lab.run("model", lab.suite("bfcl:simple_python").where(id="simple_python_0"), 1, host=server.url)
    assert trials.passed[0] and len(server.generations) == 1 and not trials.trial[0].steps[0].results
    server.script = lambda body: call(body["tools"][0]["function"]["name"])
    assert lab.run("model", lab.suite("bfcl:live_relevance").sample(3), 1, host=server.url).passed.all()


def test_an_unreadable_call_is_not_an_abstention_and_bfcl_is_credited(server, capsys):
    server.script = lambda body: Reply('<tool_call>{"name": "x')
    command = ["run", "--model", "model", "--host", server.url, "--suite", "bfcl:irrelevance", "--repeats", "1"]
    assert main([*command, "--sample", "2", "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["setups"][0]["pass_rate"] == 0 and "BFCL-derived" in output.err


def test_a_larger_sample_contains_a_smaller_one():
    ids = [{case.id for case in lab.suite("bfcl:parallel").sample(*choice)} for choice in [(5,), (9,), (5, 1)]]
    assert ids[0] < ids[1] and ids[0] != ids[2]


def test_a_wheel_with_another_checksum_is_refused(monkeypatch):
    monkeypatch.setattr(bfcl, "SHA256", "0")
    with pytest.raises(lab.LabError, match="checksum"):
        lab.suite("bfcl:parallel")


def test_the_live_parts_share_no_tool_and_hold_every_case_that_has_one():
    dev, test = lab.suite("bfcl:live:dev"), lab.suite("bfcl:live:test")
    dev_tools, test_tools = ({name for case in part for name in case.tool_names} for part in (dev, test))
    assert dev_tools.isdisjoint(test_tools)
    live = [case for category in bfcl.CATEGORIES if category.startswith("live_") for case in bfcl.cases(category)]
    assert sorted(case.id for case in [*dev, *test]) == sorted(case.id for case in live if case.tools)
    assert (len(dev), len(test)) == (1642, 605)  # published results rest on this split
