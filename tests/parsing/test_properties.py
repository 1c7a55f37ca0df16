"""Whatever a model writes, and whatever schema it was offered, every reader gives a result."""

import json
import random
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from toolcall_lab.agent.styles.action_input import bind_text_input
from toolcall_lab.backends.outcomes import read_calls
from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import FAMILIES, THINKERS
from toolcall_lab.parsing.calls import FORMATS, parse_calls
from toolcall_lab.parsing.reasoning import apart_from_reasoning, attempt_in, only_reasoned
from toolcall_lab.parsing.scan import SIGNS_OF_CALLS, _landmarks
from toolcall_lab.records import Call, Step

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
WRITTEN = [family.calls.write([("f", '{"a": "x", "b": [{"a": 1}]}')] * 2) for family in FAMILIES.values()]
WRITTEN += ['Action: f\nAction Input: "x", b=1', '{"tool": "f", "args": {"a": 1}}', "f(a=1)"]
TAGS = [tag for tags in THINKERS for tag in (tags.opens, tags.closes)]
ODD = [*"\ud800\0\r\n'\"`\\²٣", "\\ud800", "\\U99999999", "\\N{", "1e999", "9" * 5000, "[" * 2000, "```", "null", *TAGS]
KEYWORDS = ["type", "properties", "items", "anyOf", "enum", "const", "required", "$ref", "$defs", "a", "b"]


def tokens(text):
    return re.findall(r"<[^<>]*>|\w+|.", text, re.S)


def damaged(chance):
    parts = tokens(chance.choice(WRITTEN))
    for _ in range(chance.randint(0, 4)):
        at = chance.randrange(len(parts) + 1)
        parts[at : at + chance.randint(0, 3)] = [chance.choice(chance.choice([ODD, tokens(chance.choice(WRITTEN))]))]
    return "".join(parts)


def offer(parameters):
    return [{"type": "function", "function": {"name": "f", "parameters": parameters}}]


def test_any_text_gives_a_result_in_every_format_and_beside_any_reasoning():
    chance, tools = random.Random(1), offer({"properties": {"a": {"type": "string"}, "b": {"type": "array"}}})
    for _ in range(300):
        text, format = damaged(chance), chance.choice(FORMATS)
        step = Step(
            request={},
            prompt=chance.choice([None, *TAGS]),
            raw=chance.choice([None, text, damaged(chance)]),
            content=text,
            thinking=chance.choice(["", text[:9]]),
            stop_reason=chance.choice(["stop", "length"]),
        )
        assert only_reasoned(step) in (True, False)
        for parsed in parse_calls(text, format, tools), attempt_in(apart_from_reasoning(step), format, tools):
            assert bool(parsed.calls) == (parsed.status == "valid"), text
            assert all(bind_text_input(call, tools).model_dump_json() for call in parsed.calls), text
            assert parsed.model_dump_json()


def test_any_schema_gives_a_result_or_a_lab_error():
    def schema(depth):
        if not depth or chance.random() < 0.2:
            return chance.choice([True, None, 5, "string", "#/$defs/a", "#", [], ["integer", "null"], [{}], {}])
        return {chance.choice(KEYWORDS): schema(depth - 1) for _ in range(chance.randint(1, 3))}

    chance = random.Random(2)
    for _ in range(300):
        tools = offer(chance.choice([schema(3), {"properties": {"a": schema(2), "b": schema(3)}}]))
        try:
            assert parse_calls(chance.choice(WRITTEN), "auto", tools).status in ("none", "malformed", "valid")
        except LabError as error:
            assert "tool" in str(error).lower()


texts = st.text(max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=2),
    max_leaves=3,
)


@seeded
@given(st.dictionaries(st.sampled_from(["a", "b-2", "é"]), values), st.integers(0, 40))
def test_any_arguments_read_back_from_every_family_and_from_a_stream(arguments, cut):
    text, calls = json.dumps(arguments), [Call(name="f", arguments=arguments)]
    tools = offer({"properties": {name: {"const": value} for name, value in arguments.items()}})
    assert read_calls([("f", [text[:cut], text[cut:]])]) == {"calls": calls}
    for family in FAMILIES.values():
        assert list(parse_calls(family.calls.write([("f", text)]), "auto", tools).calls) == calls, family.name


@seeded
@given(texts, st.integers(0, 40))
def test_text_that_is_cut_at_any_byte_is_joined_again(text, cut):
    halves = [half.decode(errors="surrogateescape") for half in (text.encode()[:cut], text.encode()[cut:])]
    assert with_whole_characters("".join(halves)) == text
    assert text.startswith(with_whole_characters(halves[0]).removesuffix("\ufffd"))


def needs_a_sign(parts):
    """Whether a parsed pattern can match only where one of the signs of calls stands in or after the match."""
    for kind, content in parts:
        if kind.name == "LITERAL" and chr(content) in SIGNS_OF_CALLS:
            return True
        if kind.name == "BRANCH" and all(needs_a_sign(branch) for branch in content[1]):
            return True
        is_repeated_at_least_once = kind.name.endswith("_REPEAT") and content[0] > 0
        is_lookahead = kind.name == "ASSERT" and content[0] == 1
        if (kind.name == "SUBPATTERN" or is_repeated_at_least_once or is_lookahead) and needs_a_sign(content[-1]):
            return True
    return False


def test_text_with_no_sign_of_a_call_holds_no_landmark_of_one():
    """The scanner does not search such text. If a new family fails this, add its sign to SIGNS_OF_CALLS."""
    [(_, (_, [_reasoning, *calls]))] = re._parser.parse(_landmarks("auto").pattern)
    assert calls and all(needs_a_sign(landmark) for landmark in calls)
    assert not needs_a_sign(re._parser.parse(r"call (?:f\(|g)\{?(?<=\[)"))
