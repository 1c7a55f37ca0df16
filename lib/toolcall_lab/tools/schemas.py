"""Read and check the JSON Schemas that describe tools' parameters."""

from importlib import import_module
from types import ModuleType
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json


def load_jsonschema() -> ModuleType:
    """Import jsonschema on first use, because that takes seconds with the extras that Jupyter installs."""
    return import_module("jsonschema")


def validator_for(schema: Any) -> Any:
    """Return the validator class for the draft that the schema names. MCP servers publish draft 7."""
    jsonschema = load_jsonschema()
    if isinstance(schema, dict) and isinstance(schema.get("$schema"), str):
        return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    return jsonschema.Draft202012Validator


def check_schema(schema: Any, complaint: str) -> None:
    """Raise a LabError that begins with `complaint` unless this is a valid JSON Schema."""
    try:
        validator_for(schema).check_schema(schema)
    except load_jsonschema().SchemaError as error:
        raise LabError(f"{complaint} at {error.json_path}: {error.message}") from None


def parameters_of(tool: BaseTool) -> Json:
    """Return the JSON Schema of a tool's arguments, as the model is shown it."""
    return convert_to_openai_function(tool).get("parameters", {})
