"""Find the calls in a draft, even those that came as text, and see whether they fit their tools' schemas."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from toolcall_lab.guard.request import Request, name_of
from toolcall_lab.guard.values import required_names
from toolcall_lab.parsing.calls import Parsed, find_attempt, only_shows_calls
from toolcall_lab.parsing.reasoning import attempt_in, generated_text
from toolcall_lab.parsing.schemas import JSON_TYPES, part_of, typed_value, types_of
from toolcall_lab.records import Call, Json, Step, parameters_by_tool

_KEYWORDS_NOT_ASKED_AGAIN = (
    "required",  # the model would make the value up
    "multipleOf",  # in floating point, 19.99 is no multiple of 0.01
)
# The keys of a call itself, which must not be taken for arguments that bear the same names.
_KEYS_OF_A_CALL = re.compile(
    r"""("name" \s*:\s* "[^"]*" \s*,\s*)? "(arguments|args|parameters)" \s*:  # with the name before its arguments
        | \} \s*,\s* "name" \s*:                                              # the name after them
    """,
    re.VERBOSE,
)


class Draft(NamedTuple):
    """A reply of the model's that the client has not seen."""

    step: Step  # as it came from the server
    calls: tuple[Call, ...]
    text: str
    malformed: str | None  # why a call could not be read
    misfits: tuple[str | None, ...]  # for each call, how it departs from its schema

    @property
    def problem(self) -> str | None:
        """Why its calls cannot be used as they are."""
        return self.malformed or next(filter(None, self.misfits), None)

    @property
    def tries_to_call(self) -> bool:
        return bool(self.calls or self.problem)


def read_draft(step: Step, request: Request) -> Draft:
    """Take the server's calls, or else those in the text, and mend their types."""
    calls, text, malformed = step.calls, step.content, step.malformed
    if not calls:
        written = attempt_in(step, None, request.tools)
        if written.status != "none" and _is_meant(written, step, request):
            calls, text, malformed = written.calls, written.text, written.problem
            if request.is_one_call_at_most:
                calls = calls[:1]

    schemas = parameters_by_tool(request.tools)
    calls = tuple(Call(name=call.name, arguments=mended(call.arguments, schemas.get(call.name))) for call in calls)
    misfits = tuple(_misfit(call, schemas.get(call.name, {})) for call in calls)
    return Draft(step, calls, text, malformed, misfits)


def _is_meant(written: Parsed, step: Step, request: Request) -> bool:
    """Say whether calls in a reply's text are there to be run. In doubt they stay text, as they would with no guard."""
    if request.demands_call:
        return True
    if request.has_reply_format or only_shows_calls(generated_text(step), request.tools):
        return False
    results = [message.content for message in request.messages if message.role == "tool"]
    quotable = [call for result in results for call in find_attempt(result, None, request.tools).calls]
    return not any(call in quotable for call in written.calls)


def mended(value: Any, schema: Any) -> Any:
    """Give a value the type that its schema asks for, where nothing is lost: "8" may become 8, and 8 may become "8"."""
    types = types_of(schema) - {"null"}
    if types - JSON_TYPES:  # such as "string, integer", which the `ollama` package writes for a union
        return value
    if isinstance(value, str) and types and "string" not in types:
        value = _read_without_loss(value, schema)
    if isinstance(value, dict):
        return {name: mended(part, part_of(schema, name)) for name, part in value.items()}
    if isinstance(value, list):
        return [mended(part, part_of(schema, "")) for part in value]
    if type(value) is int and types == {"string"}:
        return str(value)
    if type(value) is float and value.is_integer() and types == {"integer"}:
        return int(Decimal(repr(value)))
    return value


def _read_without_loss(text: str, schema: Any) -> Any:
    value = typed_value(text, schema)
    has_lost_digits = type(value) is float and Decimal(repr(value)) != Decimal(text)
    if value is None or has_lost_digits or not text.strip():
        return text
    return value


def _misfit(call: Call, schema: Json) -> str | None:
    """Say what is wrong with a value of the call, if anything. One that is left out or null is no misfit."""
    import jsonschema  # this takes seconds beside the extras that Jupyter installs
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    validator = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    try:
        validator.check_schema(schema)
        # With an empty registry, a `$ref` to a URL is never fetched.
        faults = list(validator(schema, registry=Registry()).iter_errors(call.arguments))
    except (jsonschema.SchemaError, Unresolvable):
        return None  # servers take such schemas, so a client may send one
    for fault in faults:
        if fault.validator in _KEYWORDS_NOT_ASKED_AGAIN or fault.instance is None:
            continue
        if fault.validator == "enum" and _contradicts_itself(fault.schema):
            continue
        if _is_own_default(fault.instance, fault.schema):
            continue
        return f"In {call.name}, {fault.message}."
    return None


def _contradicts_itself(schema: Any) -> bool:
    """Say whether no choice has the schema's type, as when an array lists those of its items. No call could fit."""
    import jsonschema

    if "type" not in schema:
        return False
    of_its_type = jsonschema.Draft202012Validator({"type": schema["type"]})
    return not any(map(of_its_type.is_valid, schema["enum"]))


def _is_own_default(value: Any, schema: Any) -> bool:
    """Say whether the schema gives this value as its default. The tool takes it, even if an `enum` leaves it out."""
    return isinstance(schema, dict) and repr(schema.get("default")) == repr(value)


def tools_meant(draft: Draft, tools: Sequence[Json]) -> list[Json]:
    """Return those of the tools that a draft calls.

    If its calls cannot be read, they are the tools that it names, or else those whose arguments it names.
    """
    if draft.calls:
        called = {call.name for call in draft.calls}
        return [tool for tool in tools if name_of(tool) in called]

    step = draft.step
    # A server that cannot read a call may keep its text, and quote it only in its complaint.
    written = "\n".join([generated_text(step), step.malformed or "", *(step.unread_call or ())])
    named = [tool for tool in tools if _has_word(written, name_of(tool))]
    if named:
        return named
    schemas = parameters_by_tool(tools)
    arguments = _KEYS_OF_A_CALL.sub(" ", written)
    return [tool for tool in tools if _names_arguments(arguments, schemas[name_of(tool)])]


def _names_arguments(text: str, schema: Json) -> bool:
    """Say whether the text names all the required arguments. With none required, it must have another as a key."""
    if required := required_names(schema):
        return all(_has_word(text, name) for name in required)
    return any(f'"{name}":' in text for name in schema.get("properties") or ())


def _has_word(text: str, word: str) -> bool:
    """Say whether the text has the word, other than as part of a longer name."""
    whole_word = rf"(?<!\w){re.escape(word)}(?!\w)"
    return re.search(whole_word, text, re.ASCII) is not None


def schema_of_calls(tools: Sequence[Json]) -> Json:
    """Return the JSON schema of a reply that is a list of calls to these tools."""
    calls = []
    for name, parameters in parameters_by_tool(tools).items():
        properties = {"name": {"const": name}, "arguments": parameters or {"type": "object"}}
        calls.append({"type": "object", "properties": properties, "required": list(properties)})
    return {"type": "array", "items": {"anyOf": calls}, "minItems": 1}
