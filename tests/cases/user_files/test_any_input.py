"""Whatever a suite file holds, it gives cases or a LabError."""

import csv
import io
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import toolcall_lab as lab
from toolcall_lab.cases.user_files.columns import COLUMNS
from toolcall_lab.tools.declared import declared_tool

pytestmark = pytest.mark.filterwarnings("ignore")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
TOOL = declared_tool({"name": "tide", "parameters": {"type": "object", "properties": {"port": {}}}})
WORDS = "role content type text user assistant tool tool_calls function name arguments tide port any_of $ref #".split()  # noqa: SIM905
words = st.sampled_from([*WORDS, "", "parameters", "inputSchema", "data", "id", "tool_call_id"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
turns = st.builds(lambda role, rest: {"role": role, "content": "Hi", **rest}, words, st.dictionaries(words, values))
logs = turns.map(lambda turn: {"messages": [{"role": "user", "content": "Hi"}, turn, ["ai", "Hello"]]})
columns = st.dictionaries(st.sampled_from([*COLUMNS, "tools", "tags", "tag_x"]), values, max_size=2)
entries = st.builds(lambda start, rest: start | rest, logs | st.just({"prompt": "Hi", "expect_tool": "tide"}), columns)
PIECES = ["prompt", "expect_args", "- ", ": ", "&a ", "*a", "<<", "!!int ", "1e999", *"\n\t,;\"'[]{}#?|é\0 "]


def outcome(name, text):
    Path(name).write_text(text, encoding="utf-8")
    try:
        return [case.as_json()["prompt"] for case in lab.suite(name, [TOOL])]
    except lab.LabError as error:
        return str(error)


def assert_cases_or_a_message(name, text):
    result = outcome(name, text)
    assert name in result if isinstance(result, str) else result


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text(text):
    openings = {
        "a.csv": "prompt,expect_tool\n",
        "a.tsv": "prompt\n",
        "a.yaml": "- prompt: ",
        "a.json": "",
        "a.xlsx": "",
    }
    for name, opening in openings.items():
        assert_cases_or_a_message(name, opening + text)


@seeded
@given(entries)
def test_any_entry(entry):
    assert_cases_or_a_message("a.jsonl", json.dumps(entry))
    assert_cases_or_a_message("a.yaml", yaml.safe_dump([entry]))


@seeded
@given(st.lists(st.sampled_from([piece for piece in PIECES if piece != "\0"]), max_size=8).map("".join))
def test_a_prompt_that_a_library_wrote_reads_back(text):
    prompt = f"{text}x".strip()
    csv.writer(table := io.StringIO()).writerows([["id", "prompt", "expect_tool"], [1, prompt, ""]])
    assert (
        outcome("a.csv", table.getvalue())
        == outcome("a.yaml", yaml.safe_dump([{"prompt": prompt, "expect_tool": None}]))
        == [prompt]
    )
