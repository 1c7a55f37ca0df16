"""Notice that a reply invokes an offered tool in a syntax which the kit cannot read.

With `tide` offered, `<<invoke tool="tide">>` and `CALL tide port=Alder` are attempts at a call. "I can ask tide." is
not. In the examples below, `f` is the tool and `a` is one of its parameters.
"""

import re

from toolcall_lab.parsing.json_calls import as_list
from toolcall_lab.parsing.literals import Unreadable, read_json
from toolcall_lab.parsing.schemas import branches
from toolcall_lab.parsing.tokens import any_of
from toolcall_lab.records import Json

UNKNOWN_SYNTAX = "The call is not in a syntax that can be read. Write it in the form that the prompt shows."
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`?", re.DOTALL)  # in a fence, or between backticks
# What a fence holds is no code to be read if the fence is labelled as a call, or is the whole reply and only data.
_CALL_FENCE = re.compile(r"```(?:tool|function|call|invoke)[\w-]*+\n([^`]*+)(?:```)?")
_DATA_FENCE = re.compile(r"```(?:xml|ya?ml|toml|json|te?xt|plaintext)?\n([^`]*+)(?:```)?")

# Brackets, signs and words. Every repeat is bounded or possessive, so that a search stays linear.
_HTML = (
    r"(?:[abipu]|em|strong|code|kbd|tt|pre|[ou]l|li|t[dhr]|table|dt|h\d|span|div|title|input|button|form|label"
    r"|option|select|meta|link|img|nav|section|summary)[\s>]"
)
_RESULT_TAG = r"\W?[\w:-]{0,20}(?i:response|result|output)"  # tool_response, which names a tool but calls none
_ANGLE = rf"<(?![/\s]|{_HTML}|{_RESULT_TAG})"  # the start of any other opening tag
_RARE_BRACKET = rf"(?:<<|\[\[|\{{\{{|\{{%|\(\(|[⟦⟪⟨〚])(?!{_RESULT_TAG})"  # one that prose does not use
_COMMON_BRACKET = r"""[\[{](?! ?["'])|[«【《]|^\("""  # but not the start of JSON, which is left to json_invokes
_TAG_TEXT = r"[^<>\[\]{}\n]"  # one character inside a tag
_SIGN = r"""[^\w\s*#<>\[\]{}()"'`.,•+=-]"""  # such as @ or $, which neither prose nor Markdown puts before a word
_LABEL = r"\w{1,20}+(?:[ -]\w{1,20}+)??"  # one word or two
_TOKEN = "|".join(
    [
        rf"{_ANGLE}[^<>\n]{{1,60}}+>{{1,3}}+",  # <|run|>
        r"\[\[?[A-Za-z_ ]{3,30}+\]\]?",  # [RUN]
        rf"{_SIGN}{_LABEL}{_SIGN}{{1,3}}+",  # @run@
    ]
)
_SIGNS = "|".join(
    [
        rf"(?<!\S){_SIGN}{{1,4}}+",  # @, right before a word
        rf"(?:^{_SIGN}|(?<!\S){_SIGN}{{2,4}}+|>>>|^=>|^--?>) ?",  # a prompt or an arrow, perhaps with a space after it
    ]
)

# What may stand before the tool's name.
_IN_TAG = rf"(?:{_ANGLE}|{_RARE_BRACKET}){_TAG_TEXT}{{0,60}}?"  # <<call f
_IN_BRACKETS = rf"(?:{_ANGLE}|{_RARE_BRACKET}|{_COMMON_BRACKET}){_TAG_TEXT}{{0,60}}?"  # [tool: f
_TAG_START = rf"(?:{_ANGLE}|{_RARE_BRACKET}|\[(?=\w++ \w++=))"  # a square bracket too, if an attribute follows
_AS_ATTRIBUTE = rf"""{_TAG_START}{_TAG_TEXT}{{1,60}}?(?:[=:|] ?["']?|["'])"""  # <use tool="f
_AFTER_TOKEN = rf"""(?:{_TOKEN}):?\s{{0,20}}+(?:{_LABEL}[=:] ?["']?)?"""  # [RUN] name: f
_AFTER_SIGN = rf"(?:{_SIGNS})(?:{_LABEL}[^\w\s]{{0,3}}+ ?)?"  # @f, or >>> run: f
_AFTER_KEYWORD = r"^[^\w\n]{0,6}+(?:(?i:(?:tool|function)[ _]?call|call|invoke|tool):?|[A-Z_]{3,20}+) ++"  # Call: f
_ANNOUNCED = f"(?:{_AFTER_TOKEN}|{_AFTER_SIGN}|{_AFTER_KEYWORD})"
_OPENS_LINE = rf"""^[ \t]{{0,8}}+(?:(?:- )?{_LABEL} ?[=:] ?["']?)?"""  # f, or - name: f

# What may follow it.
_CLOSING_TAG = r"""["']?+(?:\s*+/>|[>\]]{0,3}+[^<\[]{0,200}+(?:<{1,2}\|?/|\[{1,2}/|<\|))"""  # f/>, or f>text</
_PARENTHESES = r"""\(\s*+(?:\w++\s*+[=:]|["'\d{)])"""  # f(a=, f("x or f(), but not f(x)
_CLOSES_LINE = rf"{_TAG_TEXT}{{0,200}}?(?:>>|\]\]|\}}\}}|%\}}|\)\)|[⟧⟫⟩〛])[ \t]*+$"  # f]], and no more
_GAP = r"[^\w.*`]{0,20}?"
_FIELD_NAME = r"(?:[A-Z_]{2,20}+|\w{1,20}+(?=[^\w\s.,]| \w++=))"  # ARGS or "with:", but no word of prose
_UP_TO_ARGUMENTS = rf"{_GAP}(?:{_FIELD_NAME}{_GAP}){{0,3}}?(?<!\w)"


def markup_invokes(prose: str, tools: dict[str, Json]) -> bool:
    """Tell whether a tag, token or label leads to an offered tool's name as a call would. Code and HTML never do."""
    text = _without_code(prose)
    for name, schema in tools.items():
        if name in text and any(re.search(shape, text, re.MULTILINE) for shape in _shapes_of_call(name, schema)):
            return True
    return False


def _shapes_of_call(tool: str, schema: Json) -> list[str]:
    """List patterns for a call to this tool. The more its start looks like prose, the more has to follow the name."""
    name = rf"(?<![\w./-])(?:\w{{1,20}}\.)?{re.escape(tool)}(?![\w-])"  # f, or functions.f
    keys = f"(?:{any_of(_parameter_names(schema))}|(?i:args|arguments|input))"
    # Its own arguments are written as a=1, a: 1, <a>, :a 1, --a 1 or name="a".
    own_arguments = rf"""{_UP_TO_ARGUMENTS}(?:{keys}["']? ?[=:>]|(?<=[:"'=-]){keys}["' ])"""
    any_arguments = rf"""(?:{own_arguments}|{_UP_TO_ARGUMENTS}(?:\w++=|\{{\s*+["'}}]))"""
    return [
        rf"{_AS_ATTRIBUTE}{name}(?! \w++ )",  # <<invoke tool="f">>
        rf"^[ \t]*+{_RARE_BRACKET}{_TAG_TEXT}{{0,60}}?{name}{_CLOSES_LINE}",  # [[call f]]
        rf"(?:<|{_ANGLE}\w{{1,20}}+ |{_AFTER_TOKEN}){name}{_CLOSING_TAG}",  # <run>f</run>
        rf"(?:{_ANNOUNCED}|{_IN_TAG}){name}{_PARENTHESES}",  # @f(1)
        rf"(?:{_ANNOUNCED}|{_IN_BRACKETS}){name}(?!\(){any_arguments}",  # RUN f a=1
        rf"{_OPENS_LINE}{name}(?!\(){own_arguments}",  # name: f, and then a: 1
        rf"(?<!\S)[/(]{re.escape(tool)} {own_arguments}",  # /f a=1
    ]


def json_invokes(source: str, tools: dict[str, Json]) -> bool:
    """Tell whether JSON of an unknown shape names an offered tool and gives it arguments."""
    try:
        items = as_list(read_json(source))
    except Unreadable:
        return False
    for item in items:
        if not isinstance(item, dict) or "description" in item:  # with a description, it is a tool's definition
            continue
        for key, value in item.items():
            if isinstance(value, str) and value in tools and _has_arguments(item, tools[value]):
                return True  # {"tool": "f", "args": {"a": 1}}
            if isinstance(value, dict) and key in tools and _has_arguments(value, tools[key]):
                return True  # {"f": {"a": 1}}
    return False


def _has_arguments(fields: Json, schema: Json) -> bool:
    """Tell whether an object is empty, names one of the tool's parameters, or has a key such as "args"."""
    parameters = _parameter_names(schema)
    return not fields or any(key in parameters or re.search("(?i)arg|param|input", key) for key in fields)


def shows_call(reply: str, tool: str, users_text: str) -> bool:
    """Tell whether a reply spells out a call to the tool, or its signature, other than as code."""
    if f"{tool}(" not in reply:
        return False
    text = _without_code(reply)
    opening = rf"(?<![A-Za-z0-9_-]){re.escape(tool)}\("
    if re.search(rf":[ *]++{opening}[^\n]{{1,300}}\)[ .]*+$", text, re.MULTILINE):  # Reference: f(1)
        return True
    if f"{tool}(" in users_text:  # "f(x=1) is 3" answers in the user's own notation
        return False
    return bool(re.search(rf"""{opening}\s*+(?:\w++\??\s*+[=:]|["'{{])""", text))  # f(a=, f(a?: or f("x


def _without_code(prose: str) -> str:
    if fence := _DATA_FENCE.fullmatch(prose):
        return fence[1]
    return _CODE.sub(" ", _CALL_FENCE.sub(r"\n\1", prose))


def _parameter_names(schema: Json) -> set[str]:
    return {name for branch in branches(schema) for name in branch.get("properties", ())}
