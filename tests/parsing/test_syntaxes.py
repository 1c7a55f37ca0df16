# ruff: noqa: RUF001 - DeepSeek's tokens have full-width bars
"""The "auto" format: each family's syntax, its types, and what is no call."""

import json
import random
import re
import time

import pytest

import toolcall_lab as lab
from toolcall_lab.families.family import FAMILIES
from toolcall_lab.records import Call


def tool(name, **properties):
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}}


def read(text, tools=None):
    return lab.parse_calls(text, "auto", tools=tools or TOOLS)


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TOOLS = [tool("next_train", station=TEXT), tool("clock")]
TRAIN, ARGUMENTS = Call(name="next_train", arguments={"station": "Alder"}), '{"station": "Alder"}'
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>next_train<arg_key>station</arg_key><arg_value>Alder</arg_value></tool_call>",
        f" to=functions.next_train<|channel|>commentary json<|message|>{ARGUMENTS}<|call|>",
        f"<|start|>assistant to=functions.next_train<|channel|>analysis<|message|>{ARGUMENTS}",
        f"<|channel|>commentary to=functions.next_train<|constrain|>json<|message|>{ARGUMENTS}",
        f"<|channel|>commentary <|constrain|>json to=functions.next_train<|message|>{ARGUMENTS}",
        f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>next_train\n```json\n{ARGUMENTS}\n```"
        "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
        f"<function=next_train>{ARGUMENTS}</function><|eom_id|>",
        '<|python_start|>[next_train(station="Alder")]<|python_end|><|eot|>',
        '<|python_tag|>next_train.call(station="Alder")',
        '```tool_code\nprint(default_api.next_train(station="Alder"))\n```',
        f"[TOOL_CALLS]next_train[CALL_ID]a1b2c3d4e[ARGS]{ARGUMENTS}",
        f"[TOOL_CALLS]next_train{ARGUMENTS}",
        f'<tool_calls>\n{{"name": "next_train", "arguments": {ARGUMENTS}}}\n</tool_calls>',
        "<|tool_call>call:next_train{ 'station': \"Alder\" }<tool_call|>",
        f"Action: next_train\nAction Input: {ARGUMENTS}",
        '<think>Look it up.</think>next_train(station="Alder")',
        # Without their special tokens.
        "call:next_train{station:Alder}",
        f"next_train{ARGUMENTS}",
        f"functions.next_train:0{ARGUMENTS}",
        f"functionnext_train\n```json\n{ARGUMENTS}\n```",
        f"analysisI will look it up.assistantcommentary to=functions.next_train json{ARGUMENTS}",
        "next_train\n<arg_key>station</arg_key>\n<arg_value>Alder</arg_value>\n",
        '<function_calls><invoke name="next_train"><parameter name="station" string="true">Alder</parameter></invoke>',
    ],
)
def test_other_forms_of_a_call(text):
    assert (read(text).calls, read(text).text) == ((TRAIN,), "")


@each_family
def test_what_a_family_writes_reads_back(family):
    chance = random.Random(family.name)
    pieces = [
        "7",
        "true",
        "null",
        "é😀",
        " ",
        "\n",
        '"',
        "'",
        "\\",
        "{a:1}",
        ", b:",
        "<b>x</b>",
        "</think>",
        "```",
        "&lt;",
    ]
    pieces += ["</parameter>.", "</arg_value>.", "<tool_call>.", '{"name": "clock", "arguments": {}}']

    def text():
        return "".join(chance.choices(pieces, k=chance.randint(0, 4)))

    kinds = {
        "note": (TEXT, text),
        "count": (WHOLE, lambda: chance.randint(-99, 99)),
        "share": ({"type": ["number", "null"]}, lambda: chance.choice([None, 0.25, -1e-7])),
        "is-late": ({"type": "boolean"}, lambda: chance.random() < 0.5),
        "stops": ({"type": "array", "items": TEXT}, lambda: [text() for _ in range(chance.randint(0, 2))]),
        "seat": ({"type": "object", "properties": {"row": TEXT}}, lambda: {"row": text(), "near": [{"n": 1}]}),
    }
    tools = [tool(name, **{key: kind[0] for key, kind in kinds.items()}) for name in ("book-seat", "rail.book")]
    for _ in range(40):
        calls = tuple(
            Call(
                name=chance.choice(tools)["function"]["name"],
                arguments={key: kinds[key][1]() for key in chance.sample(list(kinds), chance.randint(0, 4))},
            )
            for _ in range(chance.randint(1, 3))
        )
        written = family.calls.write((call.name, json.dumps(call.arguments)) for call in calls)
        parsed = read(f"One moment.\n{written}", tools)
        assert (parsed.calls, parsed.text) == (calls, "One moment."), written


@each_family
def test_a_call_that_is_cut_off_is_never_another_call(family):
    written = family.calls.write([("next_train", ARGUMENTS)])
    for length in range(len(written)):
        parsed = read(written[:length])
        assert parsed.calls in ((), (TRAIN,)), written[:length]
        assert parsed.status != "none" or "station" not in written[:length], written[:length]


@each_family
def test_a_call_in_reasoning_is_a_draft(family):
    written = family.calls.write([("next_train", ARGUMENTS)])
    assert read(f"<think>\n{written}\n</think>").in_reasoning
    assert read(f"<think>\n{written}\n</think>\n{written}").calls == (TRAIN,)
    answered = read(f"Perhaps\n{written}\n</think>At noon.")
    assert (answered.status, answered.text) == ("none", "At noon.")


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        (TEXT, "007", "007"),
        (TEXT, "null", "null"),
        (TEXT, "  two\n\nlines\n", "  two\n\nlines\n"),
        (TEXT, "<parameter=x>\n1\n</parameter>", "<parameter=x>\n1\n</parameter>"),
        (WHOLE, " 7 ", 7),
        (WHOLE, "seven", "seven"),
        ({"type": "number"}, "NaN", "NaN"),
        ({"type": "boolean"}, "True", True),
        ({"type": ["string", "null"]}, "null", None),
        ({"type": ["string", "null"]}, "12", "12"),
        ({"type": ["string", "null"]}, "none", "none"),
        ({"anyOf": [TEXT, WHOLE]}, "12", 12),
        ({"anyOf": [TEXT, WHOLE]}, "[12]", "[12]"),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({"type": "object"}, "{'a': [True, None]}", {"a": [True, None]}),
        ({}, "[1]", [1]),
        ({}, "1 Alder Road", "1 Alder Road"),
    ],
)
def test_a_value_in_tags_takes_its_type_from_the_schema(schema, text, value):
    [call] = read(f"<function=f>\n<parameter=a>\n{text}\n</parameter>\n</function>", [tool("f", a=schema)]).calls
    assert json.dumps(call.arguments) == json.dumps({"a": value})


def test_without_a_schema_dsml_says_what_is_text():
    written = FAMILIES["dsml"].calls.write([("f", '{"a": "1", "b": 1}')])
    assert lab.parse_calls(written, "auto").calls[0].arguments == {"a": "1", "b": 1}


@pytest.mark.parametrize(
    "text",
    [
        "<function=next_train>\n<parameter=day>\nMonday\n<parameter=station>\nAlder\n</parameter>\n</function>",
        "<function=clock><parameter=a>1</parameter><parameter=a>2</parameter></function>",
        "<tool_call>next_train<arg_key>station</arg_key>Alder</tool_call>",
        '<|tool_call>call:next_train{station:<|"|>Alder}<tool_call|>',
        "<|channel|>commentary to=functions.next_train<|message|>Alder<|call|>",
        "call:clock{a:" + "[" * 5000,
        'next_train("Alder")',
        # In syntaxes that no family has.
        '<use_tool name="next_train"><station>Alder</station></use_tool>',
        "<next_train>\n<station>Alder</station>\n</next_train>",
        'Checking. <next_train station="Alder"/>',
        "<action><name>next_train</name><station>Alder</station></action>",
        f"<|run|>next_train<|with|>{ARGUMENTS}",
        f"[RUN] next_train {ARGUMENTS}",
        f'{{"tool": "next_train", "args": {ARGUMENTS}}}',
        f'{{"next_train": {ARGUMENTS}}}',
    ],
    ids=lambda text: text[:40],
)
def test_an_attempt_that_cannot_be_read_is_malformed(text):
    assert (read(text).status, read(text).calls) == ("malformed", ())


@pytest.mark.parametrize(
    "text",
    [
        "I can use next_train to look that up.",
        'You could call next_train(station="Alder") for that.',
        'next_train(station="Alder") gave 12:05.',
        "Tools:\nnext_train(station): the next departure\nclock(): the time",
        "next_train (a tool) needs a station.",
        'Try <code>next_train(station="Alder")</code>',
        "Use <b>next_train</b> or <code>clock</code>.",
        'Like this:\n```python\nnext_train(station="Alder")\n```',
        '```python\ndef next_train(station="Alder"):\n    return clock()\nclock()\n```',
        'print(end="")',
        'Your build file:\n```xml\n<invoke name="compile">\n</invoke>\n<next_train station="Alder"/>\n```',
        "Qwen writes `<tool_call>`, then `<function=name>`, after `<think>` and `</think>`.",
        "The <think> tag opens reasoning.",
        '{"station": "Alder", "source": "next_train is the tool", "minutes": 4}',
        '[{"name": "next_train", "description": "Departures", "station": "text"}]',
        "body{color:red} and recall:x{1}",
        "analysis of timetables is hard",
    ],
)
def test_prose_code_and_data_are_no_calls(text):
    assert (read(text).status, read(text).text) == ("none", text)


def test_an_empty_list_after_the_marker_is_no_call():
    assert (read("<|tool_call|>[]").status, read("<|tool_call|>[]").text) == ("none", "")


def test_a_call_that_the_prose_repeats_counts_once():
    tagged = FAMILIES["glm"].calls.write([("next_train", ARGUMENTS)])
    assert read(f'I will run\nnext_train(station="Alder")\n{tagged}').calls == (TRAIN,)
    assert read('next_train(station="Alder")\nclock()').calls == (TRAIN, Call(name="clock"))


def test_tools_of_another_shape_are_refused():
    with pytest.raises(lab.LabError, match="must be a list"):
        lab.parse_calls("", "auto", tools=["next_train"])


WRITTEN = [
    family.calls.write([("next_train", '{"station": "A", "n": [{"b": 1}]}')] * 2) for family in FAMILIES.values()
]
FRAGMENTS = sorted({part for text in WRITTEN for part in re.findall(r"<[^<>]*>|\w+|.", text, re.S)})
FRAGMENTS += ["<think>", "</think>", "```", "`", "\ud800", "\0", "'''", "1e999", "[THINK]", "\n"]


def test_any_text_gives_a_result():
    chance = random.Random(0)
    for _ in range(1500):
        parts = re.findall(r"<[^<>]*>|\w+|.", chance.choice(WRITTEN), re.S)
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(parts) + 1)
            parts[at : at + chance.randint(0, 3)] = chance.choices(FRAGMENTS, k=chance.randint(0, 2))
        parsed = lab.parse_calls("".join(parts), "auto", chance.choice([None, [], TOOLS]))
        assert bool(parsed.calls) == (parsed.status == "valid")
        assert bool(parsed.problem) == (parsed.status == "malformed")
        parsed.model_dump_json()


@pytest.mark.parametrize("unit", ["a", " ", "<function=f><parameter=a>", "call:f{a:", "to=a ", "<clock", "clock(\n"])
def test_a_long_reply_is_read_in_linear_time(unit):
    began = time.process_time()
    read(unit * (100_000 // len(unit)))
    assert time.process_time() - began < 3  # quadratic time would be minutes
