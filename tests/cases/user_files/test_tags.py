"""A case's own labels, in every kind of file."""

import csv
import datetime
import json
from pathlib import Path

import openpyxl
import pytest

import toolcall_lab as lab
from scripted import Reply

TOOLS = [{"name": "tide"}]
HEADER = ["prompt", "expect_tool", "tag_language", "Tag Expected Version", "tag_भाषा"]
ROWS = [["Hola", "", " es ", "3.10", ""], ["Hei", "", "no", "", "007"], ["Hi", "", "", " ", ""]]
TAGS = [{"language": "es", "expected_version": "3.10"}, {"language": "no", "भाषा": "007"}, {}]
ENTRIES = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
TEXTS = {
    "keys.json": json.dumps(ENTRIES),
    "keys.jsonl": "\n".join(json.dumps(entry) for entry in ENTRIES),
    "object.json": json.dumps([{"prompt": "Hi", "expect_tool": "", "tags": tags} for tags in TAGS]),
    "log.jsonl": "\n".join(json.dumps({"messages": ["Hi", ["ai", "Hello"]], "tags": tags}) for tags in TAGS),
    "both.yaml": """\
- {prompt: Hola, expect_tool: null, tag_language: es, tags: {Expected version: 3.10}}
- {prompt: Hei, tags: {language: no}, tag_भाषा: 007}
- {prompt: Hi, tag_language: null, tags: {source: null}}
""",
}


def read_text(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return lab.suite(name, TOOLS)


def read_table(name, rows):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
    else:
        with open(name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith(".tsv") else ",").writerows(rows)
    return lab.suite(name, TOOLS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_a_table_gives_tags_in_further_columns(name):
    suite = read_table(name, [HEADER, *ROWS])
    assert [case.tags for case in suite] == TAGS
    assert [case.prompt for case in suite.where(tag_language="es")] == ["Hola"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TEXTS)
def test_a_list_gives_tags_as_keys_or_as_an_object(name):
    assert [case.tags for case in read_text(name, TEXTS[name])] == TAGS


def test_json_keeps_the_types_of_tags_even_of_zero_and_false():
    entry = {"prompt": "Hi", "expect_tool": "", "tag_level": 0, "tags": {"urgent": False, "weight": 0.5}}
    [case] = read_text("a.json", json.dumps([entry]))
    assert json.dumps(case.tags) == '{"level": 0, "urgent": false, "weight": 0.5}'


def test_a_workbooks_truth_value_is_a_tag_and_its_date_is_refused():
    header = ["prompt", "expect_tool", "tag_a", "tag_b"]
    [case] = read_table("a.xlsx", [header, ["Hi", "", True, 3]])
    assert case.tags == {"a": "TRUE", "b": "3"}
    with pytest.raises(lab.LabError, match="row 2: the spreadsheet has turned `tag_a`"):
        read_table("a.xlsx", [header, ["Hi", "", datetime.date(2026, 3, 4)]])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tag_a": "x", "tags": {"A": "y"}}, "`tag_a` is given twice"),
        ({"tag_a": ["x", "y"]}, "`tag_a` takes one text, number or truth value"),
        ({"tags": {"a": {"b": 1}}}, "`tag_a` takes one text"),
        ({"tag_a": float("nan")}, "`tag_a` takes one text"),
    ],
)
def test_a_wrong_tag_is_named_with_its_line(fields, message):
    with pytest.raises(lab.LabError, match=rf"a\.jsonl, line 1: {message}"):
        read_text("a.jsonl", json.dumps({"prompt": "Hi", "expect_tool": "", **fields}))


def test_a_logs_list_of_tags_is_ignored_with_a_warning():
    with pytest.warns(match="ignored: tags"):
        [case] = read_text("log.jsonl", json.dumps({"messages": ["Hi", ["ai", "Hello"]], "tags": ["prod"]}))
    assert case.tags == {}


def test_tags_become_columns_of_the_trials_and_rerun_nothing(server):
    server.script = lambda body: Reply("Hello")
    trials = lab.run("model", read_table("a.csv", [HEADER, *ROWS]), 1, host=server.url)
    for table in (trials, lab.load()):
        assert table.tag_language.fillna("").tolist() == ["es", "no", ""]

    renamed = ["prompt", "expect_tool", "tag_locale", *HEADER[3:]]
    again = lab.run("model", read_table("a.csv", [renamed, *ROWS]), 1, host=server.url)
    assert again.tag_locale.fillna("").tolist() == ["es", "no", ""]
    assert len(server.generations) == len(ROWS)
