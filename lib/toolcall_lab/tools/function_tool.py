"""The LangChain tool that runs a Python function, and the pydantic model that gives its arguments their types."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from langchain_core.tools import BaseTool
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from toolcall_lab.records import Json
from toolcall_lab.tools.arguments import checked_arguments
from toolcall_lab.tools.parameters import ABSENT, Parameter
from toolcall_lab.tools.schemas import parameters_of

# It goes before the name of each field, because pydantic reserves names such as `json` and `_id`.
_FIELD_PREFIX = "parameter:"


class FunctionTool(BaseTool):
    """A tool that checks a call against a JSON Schema, and then runs a function with typed arguments.

    LangChain's StructuredTool cannot take its place. That one enforces no JSON Schema, derives none from a callable
    object, and loses parameters with names such as `args`, `config` and `callbacks`.
    """

    function: Callable[..., Any]  # LangGraph would expect a field named `func` to be a plain function
    arguments_model: type[BaseModel]

    def _parse_input(self, tool_input: str | Json, tool_call_id: str | None) -> Json:
        if isinstance(tool_input, str):  # LangChain lets a lone text stand for the first argument
            tool_input = dict(zip(self.args, [tool_input], strict=False))
        parsed = self.arguments_model.model_validate(checked_arguments(tool_input, parameters_of(self)))
        arguments = dict(parsed.model_extra or {})
        for field, value in vars(parsed).items():
            if value is not ABSENT:
                arguments[field.removeprefix(_FIELD_PREFIX)] = value
        return {"arguments": arguments}  # under one name, so that none can clash with LangChain's own

    def _call(self, arguments: Json) -> Any:
        positional = []
        for name, parameter in inspect.signature(self.function).parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(arguments.pop(name, parameter.default))
        return self.function(*positional, **arguments)

    def _run(self, arguments: Json) -> Any:
        result = self._call(arguments)
        if inspect.iscoroutine(result):
            return asyncio.run(result)
        return result

    async def _arun(self, arguments: Json) -> Any:
        result = await asyncio.to_thread(self._call, arguments)
        if inspect.iscoroutine(result):
            return await result
        return result


def arguments_model(parameters: Mapping[str, Parameter], descriptions: Mapping[str, str]) -> type[BaseModel]:
    """Make a pydantic model with a field for each parameter. Both mappings go by the names that a call uses."""
    fields: Json = {}
    for name, parameter in parameters.items():
        annotation = Any if parameter.annotation is ABSENT else parameter.annotation
        default = ... if parameter.default is ABSENT else parameter.default
        field = Field(alias=name, description=_description_in(annotation, default=descriptions.get(name)))
        fields[_FIELD_PREFIX + parameter.name] = (Annotated[annotation, field], default)
    return create_model("Arguments", __config__=ConfigDict(extra="allow"), **fields)


def _description_in(annotation: Any, default: str | None) -> str | None:
    """Return the text of `Annotated[int, "text"]` or of `Annotated[int, Field(description="text")]`."""
    for extra in getattr(annotation, "__metadata__", ()):
        if isinstance(extra, FieldInfo):
            extra = extra.description
        if isinstance(extra, str):
            return extra
    return default


def schema_from_model(model: type[BaseModel]) -> Json:
    """Return the JSON Schema of an `arguments_model`, which allows no arguments but its fields."""
    schema = model.model_json_schema(schema_generator=_DecimalsAsNumbers)
    del schema["additionalProperties"]
    return schema


class _DecimalsAsNumbers(GenerateJsonSchema):
    """Describes a Decimal as a plain number, because the Ollama client drops the usual anyOf."""

    def decimal_schema(self, schema: Any) -> Json:
        # multipleOf is left to pydantic, which checks it exactly.
        bounds = {key: float(schema[key]) for key in ("ge", "gt", "le", "lt") if key in schema}
        return self.float_schema({"type": "float", **bounds})  # type: ignore[typeddict-item]
