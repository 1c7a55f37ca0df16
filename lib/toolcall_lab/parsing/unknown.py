"""Notice that an offered tool is invoked in a syntax that no family describes."""

import re

from toolcall_lab.parsing.json_calls import listed
from toolcall_lab.parsing.literals import Unreadable, read_json
from toolcall_lab.parsing.schemas import branches
from toolcall_lab.parsing.tokens import any_of
from toolcall_lab.records import Json

UNKNOWN_SYNTAX = "The call is not in a syntax that can be read. Write it in the form that the prompt shows."
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`?", re.S)
# What a fence holds is no code to be read if the fence is labelled as a call, or is the whole reply and only data.
_CALL_FENCE = re.compile(r"```(?:tool|function|call|invoke)[\w-]*+\n([^`]*+)(?:```)?")
_DATA_FENCE = re.compile(r"```(?:xml|ya?ml|toml|json|te?xt|plaintext)?\n([^`]*+)(?:```)?")

# Every repeat below is bounded or possessive, so that a search stays linear.
_HTML = (
    r"(?:[abipu]|em|strong|code|kbd|tt|pre|[ou]l|li|t[dhr]|table|dt|h\d|span|div|title|input|button|form|label"
    r"|option|select|meta|link|img|nav|section|summary)[\s>]"
)
_RESULT_TAG = r"\W?[\w:-]{0,20}(?i:response|result|output)"
_ANGLE = rf"<(?![/\s]|{_HTML}|{_RESULT_TAG})"
_RARE_BRACKET = rf"(?:<<|\[\[|\{{\{{|\{{%|\(\(|[⟦⟪⟨〚])(?!{_RESULT_TAG})"
_ANY_BRACKET = rf"""(?:{_ANGLE}|{_RARE_BRACKET}|[\[{{](?! ?["'])|[«【《]|^\()"""  # JSON is left to json_invokes
_INSIDE = r"[^<>\[\]{}\n]"  # of a tag
_ORNAMENT = r"""[^\w\s*#<>\[\]{}()"'`.,•+=-]"""  # a sign that neither prose nor Markdown puts before a word
_LABEL = r"\w{1,20}+(?:[ -]\w{1,20}+)??"
_TOKEN = rf"(?:{_ANGLE}[^<>\n]{{1,60}}+>{{1,3}}+|\[\[?[A-Za-z_ ]{{3,30}}+\]\]?|{_ORNAMENT}{_LABEL}{_ORNAMENT}{{1,3}}+)"

# What stands before the name.
_IN_BRACKETS = rf"{_ANY_BRACKET}{_INSIDE}{{0,60}}?"
_AS_ATTRIBUTE = rf"""(?:{_ANGLE}|{_RARE_BRACKET}|\[(?=\w++ \w++=)){_INSIDE}{{1,60}}?(?:[=:|] ?["']?|["'])"""
_AFTER_TOKEN = rf"""{_TOKEN}:?\s{{0,20}}+(?:{_LABEL}[=:] ?["']?)?"""
_SIGNS = rf"(?:(?<!\S){_ORNAMENT}{{1,4}}+|(?:^{_ORNAMENT}|(?<!\S){_ORNAMENT}{{2,4}}+|>>>|^=>|^--?>) ?)"
_AFTER_SIGN = rf"{_SIGNS}(?:{_LABEL}[^\w\s]{{0,3}}+ ?)?"
_AFTER_KEYWORD = r"^[^\w\n]{0,6}+(?:(?i:(?:tool|function)[ _]?call|call|invoke|tool):?|[A-Z_]{3,20}+) ++"
_OPENS_LINE = rf"""^[ \t]{{0,8}}+(?:(?:- )?{_LABEL} ?[=:] ?["']?)?"""

# What follows it.
_CLOSING_TAG = r"""["']?+(?:\s*+/>|[>\]]{0,3}+[^<\[]{0,200}+(?:<{1,2}\|?/|\[{1,2}/|<\|))"""
_PARENTHESES = r"""\(\s*+(?:\w++\s*+[=:]|["'\d{)])"""
_GAP = r"[^\w.*`]{0,20}?"
_FIELD_NAME = r"(?:[A-Z_]{2,20}+|\w{1,20}+(?=[^\w\s.,]| \w++=))"  # and no word of prose
_UP_TO_ARGUMENTS = rf"{_GAP}(?:{_FIELD_NAME}{_GAP}){{0,3}}?(?<!\w)"
_CLOSES_LINE = rf"{_INSIDE}{{0,200}}?(?:>>|\]\]|\}}\}}|%\}}|\)\)|[⟧⟫⟩〛])[ \t]*+$"


def markup_invokes(prose: str, tools: dict[str, Json]) -> bool:
    """Whether a tag, token or label leads to an offered tool's name as a call would. Code and HTML do not count."""
    text = _without_code(prose)
    named = [name for name in tools if name in text]
    return any(re.search(form, text, re.M) for name in named for form in _invocations(name, tools[name]))


def _without_code(prose: str) -> str:
    if fence := _DATA_FENCE.fullmatch(prose):
        return fence[1]
    return _CODE.sub(" ", _CALL_FENCE.sub(r"\n\1", prose))


def _invocations(tool: str, schema: Json) -> list[str]:
    """List the shapes of a call to this tool. The more its start looks like prose, the more has to follow the name."""
    name = rf"(?<![\w./-])(?:\w{{1,20}}\.)?{re.escape(tool)}(?![\w-])"
    keys = f"(?:{any_of(_declared(schema))}|(?i:args|arguments|input))"
    # Its own arguments are written as key=1, key: 1, <key>, :key 1, --key 1 or name="key".
    own_arguments = rf"""{_UP_TO_ARGUMENTS}(?:{keys}["']? ?[=:>]|(?<=[:"'=-]){keys}["' ])"""
    any_arguments = rf"""(?:{own_arguments}|{_UP_TO_ARGUMENTS}(?:\w++=|\{{\s*+["'}}]))"""
    marked = f"(?:{_AFTER_TOKEN}|{_AFTER_SIGN}|{_AFTER_KEYWORD})"
    return [
        rf"{_AS_ATTRIBUTE}{name}(?! \w++ )",  # <<invoke tool="f">>
        rf"^[ \t]*+{_RARE_BRACKET}{_INSIDE}{{0,60}}?{name}{_CLOSES_LINE}",  # [[call f]]
        rf"(?:<|{_ANGLE}\w{{1,20}}+ |{_AFTER_TOKEN}){name}{_CLOSING_TAG}",  # <run>f</run>
        rf"(?:{marked}|(?:{_ANGLE}|{_RARE_BRACKET}){_INSIDE}{{0,60}}?){name}{_PARENTHESES}",  # @f(1)
        rf"(?:{marked}|{_IN_BRACKETS}){name}(?!\(){any_arguments}",  # RUN f a=1
        rf"{_OPENS_LINE}{name}(?!\(){own_arguments}",  # name: f, and then a: 1
        rf"(?<!\S)[/(]{re.escape(tool)} {own_arguments}",  # /f a=1
    ]


def shows_call(reply: str, tool: str, users_text: str) -> bool:
    """Whether a reply spells out a call to the tool, or its signature, other than as code."""
    if f"{tool}(" not in reply:
        return False
    text = _without_code(reply)
    opening = rf"(?<![A-Za-z0-9_-]){re.escape(tool)}\("
    if re.search(rf":[ *]++{opening}[^\n]{{1,300}}\)[ .]*+$", text, re.M):  # Reference: f(1)
        return True
    if f"{tool}(" in users_text:  # "f(x=1) is 3" answers in the user's own notation
        return False
    return bool(re.search(rf"""{opening}\s*+(?:\w++\??\s*+[=:]|["'{{])""", text))


def _declared(schema: Json) -> set[str]:
    return {name for branch in branches(schema) for name in branch.get("properties", ())}


def json_invokes(source: str, tools: dict[str, Json]) -> bool:
    """Whether JSON of an unknown shape names an offered tool and gives it arguments."""
    try:
        items = [item for item in listed(read_json(source)) if isinstance(item, dict) and "description" not in item]
    except Unreadable:
        return False
    for item in items:
        for key, value in item.items():
            name, given = (value, item) if isinstance(value, str) else (key, value)
            if name in tools and isinstance(given, dict):
                declared = _declared(tools[name])
                if not given or any(each in declared or re.search("(?i)arg|param|input", each) for each in given):
                    return True
    return False
