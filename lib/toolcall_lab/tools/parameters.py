"""Work out which parameter of a Python function receives each argument that a model is shown.

The model is shown either the function's own parameters, or a specification: a JSON Schema that the user wrote.
"""

import inspect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import Field

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.tools.schemas import check_schema

ABSENT = inspect.Parameter.empty  # stands for an annotation, a default or an argument that was not given
_NUMERIC = ("integer", "number", "string")
# The JSON types that a specification may give to a parameter with each of these annotations.
_FITTING_TYPES = {str: ("string",), int: _NUMERIC, float: _NUMERIC, Decimal: _NUMERIC, list: ("array",)}


@dataclass
class Parameter:
    """A parameter of a function. Unlike in inspect.Parameter, the name may be any text, since **kwargs takes any."""

    name: str
    annotation: Any
    default: Any


def named_parameters(function: Callable[..., Any]) -> dict[str, Parameter]:
    """Return a function's parameters by name, without *args and **kwargs."""
    parameters = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            parameters[name] = Parameter(name, parameter.annotation, parameter.default)
    return parameters


def schema_from_specification(specification: Json) -> Json:
    """Return a checked JSON Schema, from either a whole one or the short form {"name": {"type": ...}, ...}."""
    schema = deepcopy(specification)
    if not isinstance(schema, dict) or schema.get("type") != "object":
        schema = _expand_short_form(schema)
    check_schema(schema, "invalid specification")
    schema.setdefault("properties", {})
    if undescribed := set(schema.get("required", ())) - set(schema["properties"]):
        raise LabError(f"{min(undescribed)} is required but not described. Add it to the properties.")
    return schema


def _expand_short_form(entries: Any) -> Json:
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise LabError('give parameters as {"type": "object", ...} or {"name": {"type": ...}, ...}.')
    properties = {name: dict(entry) for name, entry in entries.items()}  # copied, since parameters may share one entry
    required = []
    for name, entry in properties.items():
        is_flag = isinstance(entry.get("required"), bool)  # a list there belongs to a nested object, and stays
        if is_flag and entry.pop("required"):
            required.append(name)
    return {"type": "object", "properties": properties, "required": required}


def specified_parameters(function: Callable[..., Any], schema: Json) -> dict[str, Parameter]:
    """Return the function's parameter for each name in the schema, or raise if the two do not agree."""
    unused = named_parameters(function)
    takes_kwargs = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
    matched = {}
    for name, entry in schema["properties"].items():
        parameter = unused.pop(name, None) or unused.pop(name.replace("-", "_"), None)
        if parameter is None:
            if not takes_kwargs:
                raise LabError(f"the function has no parameter for {name}. Add one, or take **kwargs.")
            parameter = Parameter(name, Any, Field(default=ABSENT))
        if isinstance(entry, dict):  # JSON Schema also allows `true`, for any value
            _check_type(name, entry.get("type"), parameter.annotation)
            if entry.get("default") is not None:
                parameter.default = Field(default=entry["default"], validate_default=True)
        if parameter.default is ABSENT and name not in schema.get("required", ()):
            raise LabError(f"{name} is optional but has no default. Give it one, or mark it required.")
        matched[name] = parameter

    if missing := [name for name, parameter in unused.items() if parameter.default is ABSENT]:
        raise LabError(f"the function needs {', '.join(missing)}. Add that to the specification.")
    if schema.get("additionalProperties") and not takes_kwargs:
        raise LabError("the specification allows additional properties, so the function needs **kwargs.")
    return matched


def _check_type(name: str, json_type: Any, annotation: Any) -> None:
    is_comparable = isinstance(json_type, str) and isinstance(annotation, type) and annotation in _FITTING_TYPES
    if is_comparable and json_type not in _FITTING_TYPES[annotation]:
        raise LabError(f"{name} is specified as {json_type} but annotated as {annotation.__name__}.")
