"""Cases from the Berkeley Function Calling Leaderboard (the Gorilla project, Apache-2.0), read from its wheel."""

import json
from typing import Any

from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.engines.downloads import from_wheel
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Case, Json, Message

VERSION = "2026.3.23"
SHA256 = "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a"
BFCL_CREDIT = f"BFCL-derived figures: the Berkeley Function Calling Leaderboard's cases ({VERSION}), our checks."
_SHAPES = ["multiple", "parallel", "parallel_multiple", "irrelevance"]
CATEGORIES = ["simple_python", *_SHAPES, *(f"live_{shape}" for shape in ["simple", *_SHAPES, "relevance"])]
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_BLANK_VALUES: dict[str, list[Any]] = {"string": [""], "array": [[]]}
_MAY_BE_LEFT_OUT = ""  # among an argument's accepted values


def read(member: str) -> str:
    return from_wheel("bfcl-eval", VERSION, SHA256, f"bfcl_eval/{member}")


def entries(category: str, folder: str = "data") -> list[Json]:
    return [json.loads(line) for line in read(f"{folder}/BFCL_v4_{category}.json").split("\n") if line.strip()]


def cases(category: str) -> list[Case]:
    if category not in CATEGORIES:
        raise LabError(
            f"The BFCL category {category!r} is not supported. Only the single-turn Python ones are: "
            f"{', '.join(CATEGORIES)}."
        )
    questions = entries(category)
    if category.endswith("relevance"):
        expected = () if category.endswith("irrelevance") else (Call(name=ANY_TOOL),)
        return [_case(question, category, expected) for question in questions]
    answers = entries(category, "data/possible_answer")
    return [
        _case(question, category, tuple(_call(call, question["function"]) for call in answer["ground_truth"]))
        for question, answer in zip(questions, answers, strict=True)
    ]


def _case(question: Json, category: str, expected: tuple[Call, ...]) -> Case:
    turns = [Message(role=turn["role"], content=turn["content"]) for turn in question["question"][0]]
    prompt = turns.pop().content if turns[-1].role == "user" else ""
    functions = [
        {"name": tool["name"], "description": tool["description"], "parameters": _json_schema(tool["parameters"])}
        for tool in question["function"]
    ]
    return Case(
        id=question["id"],
        prompt=prompt,
        history=tuple(turns),
        tools=tuple({"type": "function", "function": function} for function in functions),
        expect_calls=expected,
        allow_extra_calls=category == "live_relevance",
        calls_only=True,
        max_steps=1,
        kind=category,
    )


def _json_schema(schema: Json) -> Json:
    """BFCL names types as Python does, which servers and clients refuse."""
    converted = dict(schema)
    if "type" in schema:
        converted["type"] = _JSON_TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        converted["items"] = _json_schema(schema["items"])
    if "properties" in schema:
        converted["properties"] = {name: _json_schema(part) for name, part in schema["properties"].items()}
    return converted


def _call(answer: Json, functions: list[Json]) -> Call:
    [(name, accepted)] = answer.items()
    schema = next(function["parameters"] for function in functions if function["name"] == name)
    # An answer can list an argument that the schema lacks, and that one is not accepted.
    offered: Json = {key: values if key in schema["properties"] else [] for key, values in accepted.items()}
    fields = _fields(offered, schema)
    for key, values in accepted.items():
        if key in schema["required"] or _MAY_BE_LEFT_OUT not in values:
            fields[key] = fields[key].get("$optional", fields[key])
        elif key not in schema["properties"]:
            fields[key] = {"$optional": fields[key]}
    return Call(name=name, arguments={"$only": fields})


def _fields(accepted: Json, schema: Json) -> Json:
    fields = {}
    for name, values in accepted.items():
        part = schema.get("properties", {}).get(name, {})
        values = values if isinstance(values, list) else [values]
        blank = _BLANK_VALUES.get(part.get("type", "string"), [])
        choice = {"any_of": [_pattern(value, part) for value in values if value != _MAY_BE_LEFT_OUT]}
        fields[name] = {"$optional": {"any_of": choice["any_of"] + blank}} if _MAY_BE_LEFT_OUT in values else choice
    return fields


def _pattern(value: Any, schema: Json) -> Any:
    if isinstance(value, dict):
        return {"$only": _fields(value, schema)}
    if isinstance(value, list):
        return [_pattern(item, schema.get("items", {})) for item in value]
    if isinstance(value, str):
        return {"$loosely": value}
    return {"$integer": value} if schema.get("type") == "integer" and type(value) is int else value
