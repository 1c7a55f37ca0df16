"""Cases and tools in files, as people save them."""

import csv
import datetime
import io
import json
from pathlib import Path

import openpyxl
import pytest

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab.cli import main

PORT = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
TIDE = {"type": "function", "function": {"name": "tide_height", "description": "Tide height.", "parameters": PORT}}
HEADER = ["prompt", "expect_tool", "expect_args", "expect_text", "id"]
ROWS = [
    ['Marée à "Aldér"; now, please', "tide_height", '{"port": "Aldér"}', "3.10", "a"],
    *([prompt, "", "", "", ""] for prompt in ["007", "no", "NA", "null", "=1+1", "Two\nlines"]),
]
YAML = """\
- {prompt: 'Marée à "Aldér"; now, please', expect_tool: tide_height,
   expect_args: {port: Aldér}, expect_text: 3.10, id: a}
- prompt: 007
- {prompt: no, expect_tool: null}
- {Prompt: NA, Expect Tool: }
- prompt: null
- prompt: =1+1
- prompt: |
    Two
    lines
"""


def delimited(rows, separator=",", ending="\n"):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", ending).encode()


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.active["A1"] = "Notes on another sheet"
    sheet = book.create_sheet("Cases")
    for row in rows:
        sheet.append(row)
    change(sheet)
    book.save(content := io.BytesIO())
    return content.getvalue()


def read(name, content, **choices):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [case.model_copy(update={"suite": ""}) for case in lab.suite(name, [TIDE], **choices)]


MESSY = [
    ["My cases; 2026, v2"],
    [],
    [" Prompt ", "Expect Tool", "EXPECT_ARGS", "Expected text", "ID"],
    ["", ""],
    *ROWS,
    [],
]
SAVED = {
    "bom-crlf.csv": b"\xef\xbb\xbf" + delimited([HEADER, *ROWS], ending="\r\n"),
    "semicolons.csv": delimited(MESSY, ";"),
    "title.CSV": delimited(MESSY),
    "tabs.tsv": delimited(MESSY, "\t"),
    "titled-prompt.csv": delimited([["Prompt"], [], HEADER, *ROWS], ";"),
    "titled-prompt.xlsx": workbook([["Prompt:", "draft 2"], HEADER, *ROWS]),
    "fenced.csv": b"```csv\n" + delimited([HEADER, *ROWS]) + b"```\n",
    "numbered.csv": delimited([["", *HEADER, ""], *([number, *row, ""] for number, row in enumerate(ROWS))]),
    "escaped.xlsx": workbook([HEADER, *([cell.replace("\n", "_x000D_\n") for cell in row] for row in ROWS)]),
    "book.xlsx": workbook(MESSY),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "list.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent="\t"),
    "list.yaml": YAML,
}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_cases_of_a_clean_file(name):
    clean = read("clean.csv", delimited([HEADER, *ROWS]))
    assert [case.prompt for case in clean] == [row[0] for row in ROWS]
    assert (clean[0].expect_calls[0].arguments, clean[0].expect_text) == ({"port": "Aldér"}, (("3.10",),))
    assert read(name, SAVED[name]) == clean


@pytest.mark.parametrize(("name", "separator", "encoding"), [("a.csv", ";", "cp1252"), ("a.txt", "\t", "utf-16")])
def test_excels_encodings_are_read_when_named_and_explained_when_not(name, separator, encoding):
    content = delimited([HEADER, *ROWS], separator, "\r\n").decode().encode(encoding)
    assert read(name, content, encoding=encoding) == read("clean.csv", delimited([HEADER, *ROWS]))
    with pytest.raises(lab.LabError, match=f"CSV UTF-8.*--encoding.*{encoding}"):
        read(name, content)
    with pytest.raises(lab.LabError, match="'ansi-ish' is not a text encoding"):
        read(name, content, encoding="ansi-ish")


@pytest.mark.parametrize(
    ("name", "content", "prompts"),
    [
        ("inside.tsv", 'prompt\tid\texpect_tool\nSay "hi"\t1\n"""Hi"""\t2', ['Say "hi"', '"Hi"']),
        ("all-quoted.tsv", '"prompt"\t"id"\t"expect_tool"\n"Hi"\t"1"', ["Hi"]),
        ("excel.txt", 'prompt\tid\texpect_tool\n"Hi, you"\t1', ["Hi, you"]),
        ("word.csv", "prompt,kind,expect_tool\nHi,prompt", ["Hi"]),
        (
            "typed.xlsx",
            workbook([["prompt", "expect_tool"], ["a_x005F_x000D_b"], ["_xD83D__xDE00_"]]),
            ["a_x000D_b", "😀"],
        ),
        ("hash.yaml", "- prompt: 'Order #1'\n- prompt: C#  # why\n  id: b #2\n  expect_tool:", ["Order #1", "C#"]),
        ("merged.yaml", "- &first {prompt: Hi, expect_tool: null}\n- {<<: *first, prompt: Ho}", ["Hi", "Ho"]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
@pytest.mark.filterwarnings("error")
def test_what_is_not_ambiguous_is_read(name, content, prompts):
    assert [case.prompt for case in read(name, content)] == prompts


@pytest.mark.parametrize("prompt", ["What does the # key do?", "Hello   #TODO", "Post it with\n    #summer"])
def test_a_yaml_comment_that_may_be_text_is_pointed_out(prompt):
    with pytest.warns(match="a.yaml, line 1: YAML takes #"):
        read("a.yaml", f"- prompt: {prompt}\n  expect_tool:")


def test_yaml_arguments_keep_their_types():
    [case] = read("a.yaml", "- {prompt: x, expect_tool: tide_height, expect_args: {port: [8, 007, no, true, '8']}}")
    assert case.expect_calls[0].arguments == {"port": [8, "007", "no", True, "8"]}


def test_a_cell_merged_downwards_speaks_for_each_row():
    content = workbook([HEADER, ["One", "tide_height"], ["Two"]], lambda sheet: sheet.merge_cells("B2:B3"))
    assert all(case.expect_calls for case in read("merged.xlsx", content))


MISTAKES = {
    "tool.csv": ("prompt,expect_tool\nHi,\n\nTide?,tides", "row 4: it expects the tool 'tides', which is not offered"),
    "args.csv": ("prompt;expect_tool;expect_args\nTide?;tide_height;{port: 1}", "row 2: `expect_args` is not JSON"),
    "name.csv": ('prompt;expect_tool;expect_args\nTide?;tide_height;{"prot": 1}', "row 2: .* argument 'prot'"),
    "orphan.csv": ('prompt;expect_args\nTide?;{"port": 1}', "row 2: .* no `expect_tool`"),
    "comma.csv": ("prompt,expect_tool\nHi, you, there", "row 2 has more cells"),
    "quote.csv": ('prompt,id\nHi,1\n"Open,2\nBye,3', "row 3: .* unpaired"),
    "blank.csv": ("prompt,expect_tool\n,tide_height", "row 2: the `prompt` is empty"),
    "twice.csv": ("prompt,Prompt\nHi,Ho", "`prompt` is given twice"),
    "twice-short.csv": ("prompt,expect_tool,Expected tool\nTide?,tide_height", "`expect_tool` is given twice"),
    "twice-cell.csv": (
        'prompt;expect_args\nHi;{"port": 1, "port": 2}',
        "row 2: `port` is given twice in `expect_args`",
    ),
    "twice.json": (
        '[\n{"prompt": "Hi", "expect_tool": "*", "expect_tool": ""}]',
        "line 2: `expect_tool` is given twice",
    ),
    "twice.jsonl": ('{"prompt": "Hi", "expect_args": {"port": 1, "port": 2}}', "line 1: `port` is given twice"),
    "twice-log.jsonl": ('{"messages": [], "Messages": []}', "line 1: `messages` is given twice"),
    "twice-no.yaml": ("- prompt: Hi\n  expect_args: {no: 1, no: 2}", "line 2: `no` is given twice"),
    "twice-null.yaml": ("- {prompt: Hi, expect_tool: null, Expect tool: x}", "`expect_tool` is given twice"),
    "prompts.csv": ("prompt\nTide at Alder?", "does not say which prompts need a call. Add `expect_tool`"),
    "prompts-commas.csv": ("prompt\nHi, you; there\nprompt\n", "which prompts need a call"),
    "prompts.tsv": ("id\tprompt\texpect_text\n1\tTide at Alder?\t3.7", "which prompts need a call"),
    "prompts.xlsx": (workbook([["prompt"], ["Tide at Alder?"]]), "which prompts need a call"),
    "prompts.jsonl": ('{"prompt": "Tide at Alder?"}', "which prompts need a call"),
    "prompts.json": ('[{"prompt": "Tide at Alder?"}]', "which prompts need a call"),
    "prompts.yaml": ("- prompt: Tide at Alder?", "which prompts need a call"),
    "ids.csv": ("prompt,id\nHi,1\nHo,1", "row 3: an earlier case has the id"),
    "typo.csv": ("prompt,expect_tools\nHi,", "Did you mean `expect_tool`"),
    "headless.csv": ("Hi,\nHo,", "no header row"),
    "latin.csv": ("prompt\nHi\nMarée".encode("cp1252"), r"not UTF-8 text \(see line 3\)"),
    "many.csv": ("prompt\n" + "Hi\n" * 10_001, "limit of 10,000"),
    "huge.jsonl": (b" " * 10_000_001, "limit of 10,000,000 bytes"),
    "torn.jsonl": ('{"prompt": "Hi"}\n{"prompt":', "line 2 is not JSON"),
    "nested.yaml": ("- prompt: Hi\n- prompt: {a: b}", "line 2: `prompt`"),
    "title.csv": ("Prompt\n\nprompt\nHi", "row 3 looks like a second header"),
    "title-notes.csv": ("Prompt\nprompt,notes\nHi,x", "row 2 looks like a second header"),
    "subtitle.csv": ("Prompt\nDraft\nprompt,id\nHi,1", "row 3 looks like a second header"),
    "swapped.csv": ("prompt,kind\nHi,a\nkind,prompt\nb,Ho", "row 3 looks like a second header"),
    "unheaded.csv": ("prompt,,id\nTide?,tide_height,1", "row 2 has 'tide_height' in column 2, whose heading is blank"),
    "unheaded.xlsx": (workbook([["prompt"], ["Tide?", "tide_height"]]), "row 2 .* heading is blank"),
    "quoted.tsv": ('prompt\tid\nHo\t1\n"Hi, you"\t2', "line 3: the quotes around"),
    "swallowed.tsv": ('prompt\tid\n"Hi\t1\nA 5"\t2', "line 2: the quotes around"),
    "opening.tsv": ('prompt\tid\n"Hi" she said\t1', "row 2: .* double them"),
    "no-mark.txt": ("prompt\nHi".encode("utf-16-le"), "zero bytes"),
    "hash.yaml": ("- prompt: Hi\n- prompt: Where is order #123?", "line 2: YAML takes #"),
    "colour.yaml": ("- prompt: Red?\n  expect_text: #ff0000", "line 2: YAML takes #"),
    "argument.yaml": ("- prompt: Hi\n  expect_args:\n    id: order #123", "line 3: YAML takes #"),
    "wrapped.yaml": ("- prompt: Where is order\n    #123?", "line 1: YAML takes #"),
    "anchor.yaml": ("- prompt: &more please", "line 1: YAML takes &more for an anchor"),
    "comma.yaml": ("- {prompt: Hi, you}", "line 1: YAML ends the text at the comma"),
    "tag.yaml": ("- prompt: !help me", "line 1: YAML takes !help for a tag"),
    "twice.yaml": ("cases: [{prompt: Hi}]\ncases: [{prompt: Ho}]", "`cases` is given twice"),
    "object.yaml": ("- prompt: Hi\n  expect_text:\n  - Total: 5", "line 1: `expect_text` takes text"),
    "object.json": ('[\n{"prompt": "Hi", "forbid_text": {"a": 1}}]', "line 2, entry 1: `forbid_text` takes text"),
    "object.csv": ('prompt;expect_text\nHi;{"contains": "a"}', "row 2: `expect_text` takes text"),
    "date.xlsx": (workbook([["prompt"], [datetime.date(2026, 3, 4)]]), "row 2: the spreadsheet has turned `prompt`"),
    "fake.xlsx": ("prompt\nHi", "as an xlsx workbook"),
    "old.xls": ("prompt\nHi", "Save it as"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_with_its_file_and_row(name):
    content, message = MISTAKES[name]
    with pytest.raises(lab.LabError, match=message) as error:
        read(name, content)
    assert name in str(error.value)


def test_a_schema_alone_has_its_call_judged_and_a_canned_result_its_answer_too(server):
    case = {"prompt": "Tide?", "expect_calls": [{"name": "tide_height"}]}
    server.script = lambda body: call("tide_height", port="Alder")
    assert lab.run("model", lab.Suite([case], [TIDE]), 1, host=server.url).passed[0] and len(server.generations) == 1
    server.script = lambda body: call("tide_height")
    assert lab.run("model", lab.Suite([case], [TIDE]), 1, host=server.url, store="b").reason[0] == "wrong-arguments"
    server.script = lambda body: (
        Reply(body["messages"][-1]["content"]) if body["messages"][1:] else call("tide_height", port="A")
    )
    canned = lab.Suite([case | {"expect_text": "3.71"}], [TIDE | {"result": {"metres": 3.71}}])
    assert lab.run("model", canned, 1, host=server.url).passed[0]
    assert "3.71" not in str(server.generations[-1]["tools"])
    edited = lab.Suite([case | {"expect_text": "4.2"}], [TIDE | {"result": 4.2}])
    assert lab.run("model", edited, 1, host=server.url).passed[0]


PLAIN = 'from os.path import join\nprint("noise")\ndef _hidden(): ...\n'
PLAIN += 'def add(a: int) -> int:\n    "Adds."\n    return a + 1\n'
OTHER = 'def helper():\n    "Helps."\n'


@pytest.mark.parametrize(
    "source",
    [
        PLAIN,
        f"{OTHER}{PLAIN}tools = [add]",
        f"from langchain_core.tools import tool\n{OTHER}{PLAIN}add = tool(add)",
        f"from toolcall_lab import tool\n{OTHER}{PLAIN}add = tool(add)",
    ],
)
def test_a_python_file_offers_its_list_its_marked_tools_or_its_public_functions(source, capsys):
    Path("tools.py").write_text(source)
    tools = lab.Suite([{"prompt": "Hi"}], "tools.py").tools
    assert list(tools) == ["add"] and tools["add"].invoke({"a": 1}) == 2 and not capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tools.py", "x = 1\n1 / 0", "line 2: ZeroDivisionError"),
        ("tools.json", "[{},]", "line 1 column 5"),
        ("tools.json", "[]", "defines no tools"),
        ("tools.json", '[{"name": "a", "schema": {}}]', "unknown key"),
        ("tools.json", '[{"name": "a", "parameters": {"type": "dict"}}]', "invalid schema"),
        ("tools.json", json.dumps([TIDE, TIDE]), "More than one tool"),
        ("tools.json", '[\n{"name": "a", "name": "b"}]', "line 2: `name` is given twice"),
        (
            "tools.json",
            '[{"name": "a", "parameters":\n{"properties": {"x": {}, "x": {}}}}]',
            "line 2: `x` is given twice",
        ),
    ],
)
def test_a_bad_tools_file_is_named(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(lab.LabError, match=f"{name}.*{message}"):
        lab.Suite([{"prompt": "Hi"}], name)


def test_the_command_runs_files_and_model_text_stays_text(server, capsys):
    Path("tools.json").write_text("\ufeff" + json.dumps({"tools": [TIDE]}))
    Path("classic cases.csv").write_text("prompt,expect_tool\nHi,")
    server.script = lambda body: Reply("=cmd|<b>x</b> \\input{a}")
    command = ["run", "--model", "model", "--host", server.url, "--tools", "tools.json", "--repeats", "1", "--json"]
    assert main([*command, "--suite", "classic cases.csv"]) == 0
    assert json.loads(capsys.readouterr().out)["setups"][0]["pass_rate"] == 1
    markdown, sheet, latex = (path.read_text() for path in lab.save(lab.load()[["answer"]], "answers"))
    assert "<b>" not in markdown and "'=cmd" in sheet and "\\input" not in latex
    assert main([*command, "--suite", "everyday"]) == 2 and "tools of its own" in capsys.readouterr().err


def test_a_star_expects_any_tool(server):
    Path("any.csv").write_text("prompt,expect_tool\nPlease evaluate foobar(30),*\nHello!,*\n")
    trials = lab.run("model", lab.suite("any.csv", lab.suite().tools.values()), 1, host=server.url)
    assert trials.passed.tolist() == [True, False]
