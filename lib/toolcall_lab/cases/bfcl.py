"""Cases from BFCL, the Berkeley Function Calling Leaderboard (the Gorilla project, Apache-2.0), read from its wheel.

BFCL gives an answer as the accepted values of each argument: {"area": {"base": [10], "unit": ["cm", ""]}}.
These become the kit's patterns, such as `any_of` and `$optional`, which then accept what BFCL's own checker does.
"""

import json
from typing import Any

from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.engines.downloads import from_wheel
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Case, Json, Message

VERSION = "2026.3.23"
SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
BFCL_CREDIT = f"BFCL-derived figures: the Berkeley Function Calling Leaderboard's cases ({VERSION}), our checks."
CATEGORIES = [
    "simple_python",
    "multiple",
    "parallel",
    "parallel_multiple",
    "irrelevance",
    "live_simple",
    "live_multiple",
    "live_parallel",
    "live_parallel_multiple",
    "live_irrelevance",
    "live_relevance",
]
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_MAY_BE_LEFT_OUT = ""  # what it means among an argument's accepted values
_BLANK_VALUES: dict[str, list[Any]] = {"string": [""], "array": [[]]}  # by type; as good as leaving the argument out


def read(member: str) -> str:
    """Read a file of BFCL's package, which is downloaded on first use."""
    return from_wheel("bfcl-eval", VERSION, SHA256, f"bfcl_eval/{member}")


def entries(category: str, folder: str = "data") -> list[Json]:
    """Read a category's questions, or its answers from their folder, as BFCL wrote them."""
    lines = read(f"{folder}/BFCL_v4_{category}.json").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def cases(category: str) -> list[Case]:
    """Make a case of each question in the category."""
    if category not in CATEGORIES:
        raise LabError(
            f"The BFCL category {category!r} is not supported. Only the single-turn Python ones are: "
            f"{', '.join(CATEGORIES)}, and all the live ones as live:dev or live:test."
        )
    questions = entries(category)
    if category.endswith("irrelevance"):
        return [_case(question, category, []) for question in questions]
    if category == "live_relevance":
        return [_case(question, category, [Call(name=ANY_TOOL)]) for question in questions]

    answered = []
    for question, answer in zip(questions, entries(category, "data/possible_answer"), strict=True):
        calls = [_expected_call(call, question["function"]) for call in answer["ground_truth"]]
        answered.append(_case(question, category, calls))
    return answered


def _case(question: Json, category: str, expected: list[Call]) -> Case:
    turns = [Message(role=turn["role"], content=turn["content"]) for turn in question["question"][0]]
    prompt = ""
    if turns[-1].role == "user":
        prompt = turns.pop().content
    return Case(
        id=question["id"],
        prompt=prompt,
        history=tuple(turns),
        tools=tuple(_tool_schema(function) for function in question["function"]),
        expect_calls=tuple(expected),
        allow_extra_calls=category == "live_relevance",
        calls_only=True,
        max_steps=1,
        kind=category,
    )


def _tool_schema(function: Json) -> Json:
    described = {
        "name": function["name"],
        "description": function["description"],
        "parameters": _with_json_types(function["parameters"]),
    }
    return {"type": "function", "function": described}


def _with_json_types(schema: Json) -> Json:
    """Rename the types in a schema. BFCL names them as Python does, which servers and clients refuse."""
    converted = dict(schema)
    if "type" in schema:
        converted["type"] = _JSON_TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        converted["items"] = _with_json_types(schema["items"])
    if "properties" in schema:
        converted["properties"] = {name: _with_json_types(part) for name, part in schema["properties"].items()}
    return converted


def _expected_call(answer: Json, functions: list[Json]) -> Call:
    """Turn one call of an answer into a call whose arguments are patterns."""
    [(tool_name, accepted)] = answer.items()
    schema = next(function["parameters"] for function in functions if function["name"] == tool_name)
    arguments = {}
    for name, values in accepted.items():
        if name in schema["properties"]:
            pattern = _any_accepted(values, schema["properties"][name])
        else:
            pattern = {"any_of": []}  # an answer can list an argument that the schema lacks, and no value is right
        if _MAY_BE_LEFT_OUT in values and name not in schema["required"]:
            pattern = {"$optional": pattern}
        arguments[name] = pattern
    return Call(name=tool_name, arguments={"$only": arguments})


def _any_accepted(values: list[Any], schema: Json) -> Json:
    """Make the pattern that matches any of the accepted values of an argument or a field."""
    options = [_value_pattern(value, schema) for value in values if value != _MAY_BE_LEFT_OUT]
    if _MAY_BE_LEFT_OUT in values:
        options += _BLANK_VALUES.get(schema.get("type", "string"), [])
    return {"any_of": options}


def _value_pattern(value: Any, schema: Json) -> Any:
    """Make the pattern for one accepted value. BFCL ignores the punctuation of text, and takes no 5.0 for 5."""
    if isinstance(value, dict):
        return _object_pattern(value, schema.get("properties", {}))
    if isinstance(value, list):
        return [_value_pattern(item, schema.get("items", {})) for item in value]
    if isinstance(value, str):
        return {"$loosely": value}
    if schema.get("type") == "integer" and type(value) is int:
        return {"$integer": value}
    return value


def _object_pattern(accepted: Json, properties: Json) -> Json:
    """Make the pattern for an object within an argument, whose fields each have their own accepted values."""
    fields = {}
    for name, values in accepted.items():
        if not isinstance(values, list):
            values = [values]
        pattern = _any_accepted(values, properties.get(name, {}))
        fields[name] = {"$optional": pattern} if _MAY_BE_LEFT_OUT in values else pattern
    return {"$only": fields}
