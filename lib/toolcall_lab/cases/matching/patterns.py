"""Recognise the patterns in a case's expected arguments, and refuse wrong ones before anything runs.

A pattern is an object of one key that stands for several values. In {"city": {"contains": "Oslo"}}, the pattern
`contains` has the operand "Oslo". calls.py says what each pattern matches.
"""

from typing import Any

from toolcall_lab.errors import LabError
from toolcall_lab.parsing.schemas import branches, types_of
from toolcall_lab.records import Case, Json, parameters_by_tool

# The type that each pattern's operand must have, and its name in an error message.
_OPERANDS: dict[str, tuple[Any, str]] = {
    "any_of": (list, "a list of alternatives"),
    "contains": (str | int | float, "text"),
    "$loosely": (str | int | float, "text"),
    "$integer": (int | dict, "a whole number"),
    "$optional": (object, "anything"),
    "$only": (dict, "an object"),
}
_TYPES_OTHER_THAN_OBJECT = {"string", "integer", "number", "boolean", "array", "null"}


def as_pattern(expected: Any, schema: Any) -> tuple[str, Any] | None:
    """Give the name and the operand if the expected value is a pattern. A key that the schema declares is none."""
    if isinstance(expected, dict) and len(expected) == 1:
        [(name, operand)] = expected.items()
        if name in _OPERANDS and name not in declared(schema, "properties"):
            return name, operand
    return None


def declared(schema: Any, keyword: str) -> Json:
    """Merge what a JSON schema and its alternatives have under a keyword, such as "properties" or "items"."""
    merged: Json = {}
    for branch in branches(schema):
        if isinstance(branch.get(keyword), dict):
            merged |= branch[keyword]
    return merged


def check_patterns(case: Case, schemas: dict[str, Json] | None = None) -> None:
    """Raise a LabError if a call that the case expects has a wrong pattern, at any depth.

    `schemas` are the parameters of the case's tools by name, from a caller that has them already.
    """
    if schemas is None:
        schemas = parameters_by_tool(case.tools)
    for call in case.expect_calls:
        try:
            _check_value(call.arguments, schemas.get(call.name))
        except LabError as problem:
            raise LabError(f"Case {case.id} expects a call to {call.name} with a wrong pattern: {problem}.") from None


def _check_value(expected: Any, schema: Any) -> None:
    if pattern := as_pattern(expected, schema):
        _check_operand(*pattern, schema)
    elif isinstance(expected, dict):
        _check_keys(expected, schema)
        _check_fields(expected, schema)
    elif isinstance(expected, list):
        for item in expected:
            _check_value(item, declared(schema, "items"))


def _check_operand(name: str, operand: Any, schema: Any) -> None:
    operand_type, description = _OPERANDS[name]
    if not isinstance(operand, operand_type):
        raise LabError(f"{name} takes {description}, not {operand!r}")
    if name == "$only":  # its keys are the object's own, however they are spelt
        _check_fields(operand, schema)
    elif name == "any_of":
        for option in operand:
            _check_value(option, schema)
    else:
        _check_value(operand, schema)


def _check_fields(fields: Json, schema: Any) -> None:
    properties = declared(schema, "properties")
    for name, value in fields.items():
        _check_value(value, properties.get(name))


def _check_keys(expected: Json, schema: Any) -> None:
    """Refuse a key that is meant as a pattern, but would be compared as it stands and so fail a right call."""
    types = types_of(schema)
    takes_no_object = types and types <= _TYPES_OTHER_THAN_OBJECT
    for key in expected:
        is_meant_as_pattern = takes_no_object or str(key).startswith("$")
        if not is_meant_as_pattern or key in declared(schema, "properties"):
            continue
        if key in _OPERANDS:
            raise LabError(f"{key} has to be the only key of its object")
        raise LabError(
            f"{key} is not one of {', '.join(_OPERANDS)}. "
            f'If the tool takes that very key, write {{"$only": {{"{key}": ...}}}}'
        )
