"""Check a call's arguments against the tool's JSON Schema, accepting "8" where 8 is meant."""

import re
from decimal import Decimal
from typing import Any

from pydantic_core import PydanticCustomError, ValidationError

from toolcall_lab.records import Json
from toolcall_lab.tools.schemas import load_jsonschema, validator_for

# Such as 8, -1.5 or .5e3. The lengths are limited so that no text stands for an enormous number.
_NUMBER = re.compile(
    r"""
    [-+]?
    (\d{1,100} (\.\d{1,100})? | \.\d{1,100})  # the digits
    (e [-+]? \d{1,2})?                        # the exponent
    """,
    re.ASCII | re.VERBOSE,
)


def checked_arguments(arguments: Json, schema: Json) -> Json:
    """Return the arguments in the schema's types, or raise a ValidationError that names the one at fault."""
    refuse_unknown_names(arguments, schema)
    coerced = coerce(arguments, schema)
    validator = validator_for(schema)(schema)
    fault = load_jsonschema().exceptions.best_match(validator.iter_errors(coerced))
    if fault is None:
        return coerced
    if fault.validator == "required":
        missing = next(name for name in fault.validator_value if name not in fault.instance)
        raise _validation_error("this argument is required", *fault.absolute_path, missing)
    raise _validation_error(fault.message, *fault.absolute_path)


def refuse_unknown_names(arguments: Json, schema: Json) -> None:
    """Raise a ValidationError for an argument that the schema does not list, unless it allows others."""
    if schema.get("additionalProperties") or schema.get("patternProperties"):
        return
    known = schema.get("properties", {})
    for name in arguments:
        if name not in known:
            raise _validation_error(f"no such argument. The tool takes: {', '.join(known) or 'nothing'}", name)


def _validation_error(message: str, *location: str | int) -> ValidationError:
    # LangGraph's agents tell the model only about a ValidationError, and only if it has a location.
    kind = PydanticCustomError("schema", "{message}", {"message": message})
    return ValidationError.from_exception_data("arguments", [{"type": kind, "loc": location, "input": None}])


def coerce(value: Any, schema: Any) -> Any:
    """Give a value the type that its schema asks for, where it reads cleanly as one."""
    if not isinstance(schema, dict):
        return value
    alternatives = [schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())]
    keywords: Json = {}
    types: set[str] = set()
    for alternative in alternatives:
        if not isinstance(alternative, dict):
            continue
        if keywords.keys() & alternative.keys() & {"properties", "items"}:
            return value  # a union of shapes: coercing for one could spoil the value for another
        keywords = alternative | keywords
        types.update(_type_names(alternative))

    if isinstance(value, list):
        by_position = dict(enumerate(keywords.get("prefixItems", ())))
        return [coerce(item, by_position.get(index, keywords.get("items"))) for index, item in enumerate(value)]
    if isinstance(value, dict):
        by_name = keywords.get("properties", {})
        others = keywords.get("additionalProperties")
        return {name: coerce(item, by_name.get(name, others)) for name, item in value.items()}
    if isinstance(value, float) and value.is_integer() and "integer" in types and "number" not in types:
        return int(value)
    if isinstance(value, str) and "string" not in types:
        return _read_text_as(value, types)
    return value


def _type_names(schema: Json) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else declared


def _read_text_as(written: str, types: set[str]) -> Any:
    """Read text as a boolean or a number, if `types` holds that JSON type. Any other text is returned as it is."""
    text = written.strip().lower()
    if "boolean" in types and text in ("true", "false"):
        return text == "true"
    if not _NUMBER.fullmatch(text):
        return written
    exact = Decimal(text)
    if "integer" in types and exact == int(exact):
        return int(exact)
    if "number" not in types:
        return written
    if text.lstrip("+-").isdigit():
        return int(exact)
    if Decimal(str(float(exact))) == exact:
        return float(exact)
    return exact  # a float would lose digits
