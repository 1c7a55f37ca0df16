"""Making a suite, and choosing its cases and tools."""

import json
from collections import Counter
from pathlib import Path

import pytest

import toolcall_lab as lab


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lab.suite("everday"), "Choose classic"),
        (lambda: lab.suite().where(id="nothing"), "no cases"),
        (lambda: lab.suite().where(colour="red"), "no field colour"),
        (lambda: lab.Suite([{"prompt": "a", "id": "x"}, {"prompt": "b", "id": "x"}]), "more than once"),
        (lambda: lab.Suite([{"prompt": "a", "expect_calls": [{"name": "ghost"}]}]), "expects ghost"),
    ],
)
def test_a_bad_suite_is_refused(make, message):
    with pytest.raises(lab.LabError, match=message):
        make()


@pytest.mark.parametrize("tools", ["tools.json", Path("tools.json"), [{"name": "tide"}]])
def test_a_suite_offers_other_tools_from_a_file_or_a_list(tools):
    Path("tools.json").write_text(json.dumps([{"name": "tide"}]))
    suite = lab.Suite([{"prompt": "Hi"}], [{"name": "wind"}])
    assert suite.offering(tools).cases[0].tool_names == ["tide"]


@pytest.fixture
def tagged():
    tags = [{"language": "es", "level": 3}, {"language": "en", "level": "3", "urgent": "TRUE"}, {"urgent": False}]
    return lab.Suite(
        [lab.Case(id=case_id, prompt=case_id, tags=each) for case_id, each in zip("abc", tags, strict=True)]
    )


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [
        ({"tag_language": "es"}, ["a"]),
        ({"tag_language": ["es", "en"]}, ["a", "b"]),
        ({"tag_language": ["es", "en"], "id": "b"}, ["b"]),
        ({"tag_level": 3}, ["a", "b"]),
        ({"tag_urgent": True}, ["b"]),
        ({"tag_urgent": False}, ["c"]),
    ],
)
def test_cases_are_selected_by_their_tags(tagged, wanted, ids):
    assert [case.id for case in tagged.where(**wanted)] == ids


def test_a_tag_or_a_value_that_no_case_has_is_named(tagged):
    with pytest.raises(lab.LabError, match=r"no field tag_langauge.*tag_language, tag_level, tag_urgent"):
        tagged.where(tag_langauge="es")
    with pytest.raises(lab.LabError, match="no cases with tag_language 'fr'"):
        tagged.where(tag_language=["es", "fr"])


@pytest.mark.parametrize("count", [3, 10, 30])
def test_a_number_of_tools_keeps_those_that_each_case_needs(count):
    dev = lab.suite("agents:dev")
    for written, case in zip(dev, dev.offering(count), strict=True):
        assert len(case.tools) == count
        assert {call.name for call in written.expect_calls} <= set(case.tool_names)
        if count >= len(written.tools):
            assert set(written.tool_names) <= set(case.tool_names)


@pytest.mark.parametrize("count", [0, 54])
def test_an_impossible_number_of_tools_is_refused(count):
    with pytest.raises(lab.LabError, match=f"to 53 tools, and not {count}"):
        lab.suite("agents:dev").offering(count)


def test_a_sample_in_tool_sets_has_equal_groups():
    agents = lab.suite("agents")
    groups = Counter(tuple(case.tool_names) for case in agents.sample_tool_sets(15, 5))
    assert list(groups.values()) == [5, 5, 5]
    with pytest.raises(lab.LabError, match="has 40 cases in sets of 5"):
        agents.sample_tool_sets(41, 5)
