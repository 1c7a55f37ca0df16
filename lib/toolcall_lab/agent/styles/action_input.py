"""Turn the plain text of ReAct's Action Input into arguments.

In the ReAct style a model writes a call as text, such as `Action Input: a@example.com, "Hi, all", See you soon`.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from toolcall_lab.records import Call, Json, parameters_by_tool
from toolcall_lab.tools.arguments import coerce

# Such as "a, b" or 'it''s'. A quote inside is doubled, or follows a backslash.
_QUOTED = re.compile(
    r"""
      " (?: \\. | "" | [^"\\] )* "
    | ' (?: \\. | '' | [^'\\] )* '
    """,
    re.DOTALL | re.VERBOSE,
)
_FIRST_VALUE = re.compile(
    rf"""
    \s*+ ( {_QUOTED.pattern} | [^,]*+ )  # a quoted value, or all up to a comma
    \s*+ (?: , | \Z )
    """,
    re.DOTALL | re.VERBOSE,
)


def bind_text_input(call: Call, schemas: Sequence[Json]) -> Call:
    """Turn a loosely spelt name and {"input": text}, as the parser gives them, into a call that the tool accepts."""
    tools = parameters_by_tool(schemas)
    alike = [name for name in tools if _simplified(name) == _simplified(call.name)]
    if len(alike) == 1:
        call = Call(name=alike[0], arguments=call.arguments)
    text = call.arguments.get("input")
    if call.name not in tools or len(call.arguments) != 1 or not isinstance(text, str):
        return call

    schema = tools[call.name]
    values = _values_by_parameter(text, schema)
    arguments = coerce(values, schema)
    for name, value in arguments.items():
        if isinstance(value, Decimal):  # a stored call holds only JSON, so a number too long for a float stays text
            arguments[name] = values[name]
    if isinstance(arguments.get("input"), str):  # the tool takes the text as the parser gave it
        return call
    return Call(name=call.name, arguments=arguments)


def _simplified(name: str) -> str:
    """Spell a name so that "Send Email" and "send_email" are the same."""
    return re.sub(r"[\s_-]", "", name).casefold()


def _values_by_parameter(text: str, schema: Json) -> dict[str, str]:
    """Give all the text to the tool's main parameter, if it has one. Otherwise share it out at the commas."""
    names = list(schema.get("properties", {}))
    required = schema.get("required", [])
    if "input" in names:
        main = "input"
    elif len(names) == 1 or len(required) == 1:
        main = (required or names)[0]
    else:
        if len(required) > 1 and _QUOTED.fullmatch(text.strip()):  # models often quote all the values as one
            text = _unquote(text)
        return _split_at_commas(text, names)
    return {main: _unquote(_without_label(text, main))}


def _split_at_commas(text: str, names: list[str]) -> dict[str, str]:
    """Give each name one value in turn. The last takes all that is left, which the csv module could not do."""
    values = {}
    for name in names:
        text = _without_label(text, name)
        first = _FIRST_VALUE.match(text)
        if first and name != names[-1]:
            value = first[1]
            text = text[first.end() :]
        else:
            value = text
            text = ""
        if value.strip():
            values[name] = _unquote(value)
    return values


def _without_label(text: str, name: str) -> str:
    """Remove a leading "name:" or "name="."""
    return re.sub(rf"\A\s*{re.escape(name)}\s*[:=]", "", text, flags=re.IGNORECASE)


def _unquote(text: str) -> str:
    """Remove the spaces and any pair of quotes around a value."""
    text = text.strip()
    quote = text[:1]
    if len(text) < 2 or quote not in "\"'" or not text.endswith(quote):
        return text
    inner = text[1:-1]
    if _QUOTED.fullmatch(text):
        return re.sub(rf"[\\{quote}]{quote}", quote, inner)  # an escaped quote stands for a plain one
    if re.match(rf"[^{quote}]*{quote}[\s,]", inner):  # in `"a" or "b"` the outer quotes are not a pair
        return text
    return inner
