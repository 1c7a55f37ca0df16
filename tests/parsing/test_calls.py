import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolcall_lab.errors import LabError
from toolcall_lab.parsing.calls import FORMATS, MAX_CHARACTERS, find_attempt, parse_calls
from toolcall_lab.parsing.literals import MAX_DEPTH
from toolcall_lab.records import Call

CALL = '{"name":"tide_height","arguments":{"port":"Alder"}}'
TAGGED = f"<tool_call>{CALL}</tool_call>"
TIDE = Call(name="tide_height", arguments={"port": "Alder"})


def call(name, /, **arguments):
    return Call(name=name, arguments=arguments)


def write(calls, format):
    objects = [json.dumps({"name": each.name, "arguments": each.arguments}) for each in calls]
    if format == "json":
        return "; ".join(objects)
    if format == "mistral":
        return f"[TOOL_CALLS] [{', '.join(objects)}]"
    if format == "hermes":
        return "\n".join(f"<tool_call>\n{each}\n</tool_call>" for each in objects)
    if format == "react":
        return "\n".join(f"Action: {each.name}\nAction Input: {json.dumps(each.arguments)}" for each in calls)
    listed = [", ".join(f"{key}={value!r}" for key, value in each.arguments.items()) for each in calls]
    return "[" + ", ".join(f"{each.name}({text})" for each, text in zip(calls, listed, strict=True)) + "]"


# Outputs of Llama 3.2 that the blog prints. Long prose is shortened.
BLOG_CALLS = [
    ("json", '<|python_tag|>{"name": "foobar", "parameters": {"input":30}}<|eom_id|>', [call("foobar", input=30)]),
    (
        "pythonic",
        "[get_weather(city='San Francisco', metric='celsius'), "
        "get_weather(city='Seattle', metric='celsius')]<|eot_id|>",
        [call("get_weather", city=city, metric="celsius") for city in ("San Francisco", "Seattle")],
    ),
    ("pythonic", "\n\n[get_weather(city='New York')]", [call("get_weather", city="New York")]),
    (
        "pythonic",
        "\n\n[get_weather(city='trending songs', metric='') ]",
        [call("get_weather", city="trending songs", metric="")],
    ),
    (
        "json",
        '{"type": "function", "name": "trending_songs", "parameters": {"n": "10"}}',
        [call("trending_songs", n="10")],
    ),
    (
        "json",
        "Here is a function call in JSON format that uses the `trending_songs` function:\n\n```\n{\n"
        '  "type": "function",\n  "name": "trending_songs",\n  "parameters": {\n    "n": "10"\n  }\n}\n```',
        [call("trending_songs", n="10")],
    ),
]
BLOG_PROSE = [
    "\n\nNothing to see here. Would you like to ask a question or request a function call?",
    "I can't directly use the provided function to find the weather in New York.",
    "Since there is no `foobar` function available, the answer is: None",
    "Hello! How can I assist you today?",
    "I'm not aware of any function that can perform this calculation.",
    "Since the provided function `trending_songs` is related to music and not weather, I'll answer.",
    "Unfortunately, I don't have any information about a `foobar` function.",
    "I'll answer it directly:\n\nThe result of subtracting 102 from 12345 is 12343.",
]
OTHER_PROSE = [
    "",
    "foobar(30) = 32",
    "The list is [1, 2] and the set is {1, 2}.",
    "See [print(x)](https://example.org) and [open()](docs.md).",
    "It maps [a, b] onto [f(a), f(b)].",
    "The image is [f(a), f(b)]",
    "So [sqrt(2), 3] is an interval.",
    "```python\nrows = [dict(a=1)]\nlast = xs[len(xs) - 1]\n[f(x) for x in xs]\n```",
    "Usage: tool[ARGS] FILE",
    '{"answer": "foobar is no use"}',
    '{"name": "Ada", "age": 3}',
    '{"name": "Ada"}',
    '[{"name": "Ada", "age": 3',
    "{'name': 'Ada', 'age': 3}",
    '{"name": "f", "description": "Does f", "parameters": {"type": "dict", "properties": {}}}',
    '{"type": "function", "function": {"name": "f", "description": "F", "parameters": {"properties": {',
]


@pytest.mark.parametrize(("format", "text", "calls"), BLOG_CALLS)
def test_calls_in_the_blog(format, text, calls):
    assert list(parse_calls(text, format).calls) == list(find_attempt(text, None).calls) == calls


@pytest.mark.parametrize("text", BLOG_PROSE + OTHER_PROSE)
def test_prose_is_no_attempt(text):
    for preferred in (None, *FORMATS):
        parsed = find_attempt(text, preferred)
        assert (parsed.status, parsed.text) == ("none", text.strip())


@pytest.mark.parametrize(
    ("format", "text", "count", "prose"),
    [
        ("json", f"<|python_tag|>{CALL}<|eom_id|>", 1, ""),
        ("json", f"<|python_tag|>{CALL}; {CALL},{CALL}<|eot_id|>", 3, ""),
        ("json", f"[{CALL}, {CALL}]", 2, ""),
        ("json", f'{{"type": "function", "function": {CALL}}}', 1, ""),
        ("json", f"Let's see.\n```json\n{CALL}\n```", 1, "Let's see."),
        ("json", f'{{"a": 1}} {CALL}', 1, '{"a": 1}'),
        ("json", json.dumps({"name": "tide_height", "arguments": '{"port": "Alder"}'}), 1, ""),
        ("pythonic", "Sure.\n```python\n[ tide_height(port = 'Alder',), ]\n```", 1, "Sure."),
        ("pythonic", "\n\n[]", 0, ""),
        ("mistral", f"[TOOL_CALLS] [{CALL}, {CALL}]</s>", 2, ""),
        ("mistral", f" [{CALL}]\nOne moment.", 1, "One moment."),
        ("mistral", '[TOOL_CALLS]tide_height[ARGS]{"port": "Alder"}' * 2, 2, ""),
        ("mistral", 'tide_height[ARGS]{"port": "Alder"}', 1, ""),
        ("hermes", f"Checking.\n{TAGGED}\n{TAGGED}<|im_end|>", 2, "Checking."),
        ("hermes", f"<tool_call>[{CALL}, {CALL}]</tool_call>", 2, ""),
        ("hermes", f"<tool_call>\n{CALL}", 1, ""),
        ("hermes", "<tool_call>[]</tool_call>", 0, ""),
        ("react", 'Thought: hm\n**Action:** tide_height\n**Action Input:** {\n"port": "Alder"}', 1, ""),
        ("react", 'Action: tide_height\nAction Input:\n```json\n{"port": "Alder"}\n```', 1, ""),
        ("react", '```\nAction: tide_height\nAction Input: {"port": "Alder"}\n```', 1, ""),
        ("react", "Thought: done\nAction: response to human\nAction Input: It is\n3 m.", 0, "It is\n3 m."),
        ("react", "Action: Response To Human\nHello!", 0, "Hello!"),
        ("react", "Thought: done\nFinal Answer: 3 m<|eot_id|>", 0, "3 m"),
        ("react", "Action: N/A", 0, "Action: N/A"),
    ],
)
def test_calls_are_kept_apart_from_prose(format, text, count, prose):
    parsed = parse_calls(text, format)
    assert (parsed.status, parsed.calls, parsed.text) == ("valid" if count else "none", (TIDE,) * count, prose)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"name": "tide_h'),
        ("json", '{"name": "f", "param'),
        ("json", '{"name": "f", "parameters": {"a": 1,}}'),
        ("json", "{'name': 'f', 'parameters': {}}"),
        ("json", '{name: "f", parameters: {}}'),
        ("json", '{"name": "f", "parameters": [1]}'),
        ("json", '{"name": "", "parameters": {}}'),
        ("json", CALL + "}"),
        ("json", f"{CALL}; {CALL[:-1]}"),
        ("json", f"[{CALL}, 3]"),
        ("json", "<|python_tag|>print(1)"),
        ("pythonic", "[foobar(30)]"),
        ("pythonic", "[foobar(x)]"),
        ("pythonic", "[f(a=x)]"),
        ("pythonic", "[f(a=1+2)]"),
        ("pythonic", "[f(a=1, a=2)]"),
        ("pythonic", "[f(a={1: 2})]"),
        ("pythonic", "[f(a=__import__('os'))]"),
        ("pythonic", "[f(a=1), g(2)]"),
        ("pythonic", "Calling [f(a='x"),
        ("mistral", "[TOOL_CALLS]"),
        ("mistral", f"[{CALL}"),
        ("mistral", '[TOOL_CALLS]f[ARGS]{"a":'),
        ("hermes", "<tool_call>"),
        ("hermes", f"{TAGGED}<tool_call>{CALL[:-1]}</tool_call>"),
        ("hermes", '<tool_call>{"name": "f", "args": {"a": 1}}</tool_call>'),
        ("react", "Action: Search"),
        ("react", "Action:\nAction Input: x"),
        ("react", 'Action: Search\nAction Input: {"q": "ti'),
    ],
)
def test_broken_calls_are_malformed(format, text):
    parsed = parse_calls(text, format)
    assert (parsed.status, parsed.calls, bool(parsed.problem)) == ("malformed", (), True)


def test_python_literals():
    text = r"""[a.b-c(from='é\n\d', x-y=(1, -2.5e+3), z={"k": [true, None, (7)]}, s='''\ud83d\ude00'''), g()]"""
    arguments = {"from": "é\n\\d", "x-y": [1, -2500.0], "z": {"k": [True, None, 7]}, "s": "😀"}
    assert parse_calls(text, "pythonic").calls == (call("a.b-c", **arguments), call("g"))


def test_react_text_input_is_untouched_and_invented_observations_are_ignored():
    fields = '"a@example.org", "Hi, you",\n"Text"'
    parsed = parse_calls(f"Action: Send Email\nAction Input: {fields}\nObservation: ok\nFinal Answer: Sent", "react")
    assert (parsed.calls, parsed.text) == ((call("Send Email", input=fields),), "")
    assert parse_calls("Action: Clock\nAction Input:", "react").calls == (call("Clock"),)


def test_react_is_an_attempt_only_when_preferred_or_complete():
    assert find_attempt("Action: call your doctor", "json").status == "none"
    assert find_attempt("Action: Search", "react").status == "malformed"
    assert find_attempt("Action: Search\nAction Input: tides", "json").status == "valid"


def test_a_bare_call_is_lost_by_hermes_but_is_an_attempt():
    assert parse_calls(CALL, "hermes").status == "none"
    assert find_attempt(CALL, "hermes").calls == (TIDE,)


def test_a_tool_that_was_never_offered_is_still_reported():
    assert parse_calls('<tool_call>{"name": "moon_phase"}</tool_call>', "hermes").calls == (call("moon_phase"),)


def test_a_hyphenated_tool_name_is_valid():
    assert parse_calls('[tide-height(port="Alder")]', "pythonic").calls == (call("tide-height", port="Alder"),)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("opening", ["<think>", ""])
def test_reasoning(format, opening):
    thought = f"{opening}Perhaps\n{write([call('draft')], format)}\n</think>"
    assert parse_calls(f"{thought}\n{write([TIDE], format)}", format).calls == (TIDE,)
    answered = parse_calls(f"{thought}It is 3 m.", format)
    assert (answered.status, answered.text) == ("none", "It is 3 m.")
    for text in (thought, f"<think>\n{write([TIDE], format)}"):
        lost = find_attempt(text, format)
        assert (lost.status, lost.calls, lost.in_reasoning) == ("malformed", (), True)
    assert parse_calls(f"{opening}Hmm.</think>", format).status == "none"


@pytest.mark.parametrize("format", FORMATS)
def test_markers_inside_strings_are_text(format):
    note = call("note", text=f"</think> {TAGGED} [TOOL_CALLS] [g(a=1)]\nObservation: <|eot_id|> ``` <think>")
    for preferred in FORMATS:
        if format != "react" or preferred == "react":
            assert find_attempt(write([note], format), preferred).calls == (note,)


@pytest.mark.parametrize("format", FORMATS)
def test_limits(format):
    def with_value(value):
        return parse_calls(write([call("f", a=12345)], format).replace("12345", value), format)

    assert with_value("[" * (MAX_DEPTH - 3) + "]" * (MAX_DEPTH - 3)).status == "valid"
    assert str(MAX_DEPTH) in with_value("[" * 5000 + "]" * 5000).problem
    assert "1,000,000" in parse_calls("a" * (MAX_CHARACTERS + 1), format).problem
    for value in ("NaN", "-Infinity", "1e999", "9" * 5000, '"\ud800"', r'"\ud800"'):
        assert with_value(value).status == "malformed"


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(LabError, match="json, pythonic, mistral, hermes, react"):
        parse_calls("", "xml")


names = st.sampled_from(["f", "tide_height", "tide-height", "maps.route", "from", "marée", "_x2"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)
any_call = st.builds(Call, name=names, arguments=st.dictionaries(names, values, max_size=3))


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(any_call, min_size=1, max_size=3))
def test_round_trip(calls):
    for format in FORMATS:
        parsed = parse_calls(write(calls, format), format)
        assert (list(parsed.calls), parsed.text) == (calls, ""), format


@pytest.mark.parametrize("format", FORMATS)
def test_truncation_never_gives_another_call(format):
    whole = call("f", n=123, text=f"it's {CALL} [g()]", inner={"name": "g", "arguments": {"a": [1]}})
    text = write([whole], format)
    # An empty Action Input is a complete call, so a ReAct cut shows only once the input has begun.
    for length in range(text.index("{") + 1 if format == "react" else 0, len(text)):
        assert parse_calls(text[:length], format).calls in ((), (whole,)), text[:length]


def test_fuzz_never_raises():
    chance = random.Random(0)
    fragments = [*"{}[]()\"'\\,:=\n\0\ud800é1-", "<think>", "</think>", "<tool_call>", "'''", "```", "\\U9"]
    for _ in range(600):
        characters = list(write([TIDE, call("g", a=[1.5, {"b": None}])], chance.choice(FORMATS)))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(characters))
            characters[at : at + chance.randint(0, 3)] = [chance.choice(fragments)]
        for format in FORMATS:
            parsed = parse_calls("".join(characters), format)
            assert bool(parsed.calls) == (parsed.status == "valid")
            assert bool(parsed.problem) == (parsed.status == "malformed")
            parsed.model_dump_json()
