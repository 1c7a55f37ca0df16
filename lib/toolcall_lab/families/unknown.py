"""Notice that an offered tool is invoked in a syntax that no family describes."""

import re

from toolcall_lab.families.family import any_of
from toolcall_lab.families.json_calls import listed
from toolcall_lab.families.literals import Unreadable, read_json
from toolcall_lab.families.schemas import branches
from toolcall_lab.records import Json

UNKNOWN_SYNTAX = "The call is not in a syntax that can be read. Write it in the form that the prompt shows."
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`?", re.S)
_HTML = r"(?:[abipu]|em|strong|code|kbd|tt|pre|li|td|th|dt|h\d|span|div|title|input|button|form|label|option|meta)\b"
_BEFORE_NAME = [
    "<",
    rf"""<(?![/\s]|{_HTML}|[^<>]{{0,30}}(?:response|result|output))"""
    rf"""[^<>\n]{{1,60}}?(?:[=:|"']|>\s*+(?:[\w ]{{1,20}}=")?)""",
    r"\[[A-Z_ ]{3,30}[]:]\s*+|\[\[(?:\w{1,12} )?|\{\{|(?<!\S)(?:@|>>>)",
    r"^[^\w\s*#>-]{1,3}+[A-Z_]{3,20}+[^\w\s]{1,3}+ *+",  # a label between ornaments
    r"^(?i:(?:tool|function)[ _]?call|call|tool):? ++",
]
# Only arguments, or the end of the tag.
_AFTER_NAME = (
    r"""["'|]?+(?:\s*+(?:/>|>\s*+[<{]|>[^<]{0,200}+</|[<{|]|\(\s*+(?:\w++=|["'\d]))|[\s:,]++[\w-]++(?:=|:\s)"""
    r"|\n[^\n{]{1,20}+\{)"
)


def markup_invokes(prose: str, tools: dict[str, Json]) -> bool:
    """A tag, token or label leads to the tool's name. Code and HTML do not count."""
    pattern = f"(?:{'|'.join(_BEFORE_NAME)})(?:{any_of(tools)}){_AFTER_NAME}"
    return any(name in prose for name in tools) and bool(re.search(pattern, _CODE.sub(" ", prose), re.M))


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
                declared = {each for branch in branches(tools[name]) for each in branch.get("properties", ())}
                if not given or any(each in declared or re.search("(?i)arg|param|input", each) for each in given):
                    return True
    return False
