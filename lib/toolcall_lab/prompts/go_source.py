"""Read and change the source of a chat template in Go's template language. Only Ollama renders one.

The source is text with actions in it. An action is code in double braces, such as `{{ range .Tools }}`.
"""

import json
import re
from collections.abc import Iterator
from datetime import date, timedelta

from toolcall_lab.records import Template

# The slot is a variable that a template declares, to receive the instruction on when to call a tool.
SLOT = re.compile(r'\$instruction := "(?:[^"\\\n]|\\.)*"')

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"/\*.*?\*/"
_CODE = rf'(?:{_STRING}|`[^`]*`|[^"`])*?'  # braces inside a string do not end the action
# A dash inside the braces, as in {{- .Content -}}, trims the white space outside them.
_ACTION = re.compile(r"\{\{(?:-\s)?\s*" + f"(?P<code>{_COMMENT}|{_CODE})" + r"\s*(?:\s-)?\}\}", re.DOTALL)
_OPENS_BLOCK = re.compile(r"(if|range|with|define|block)\b")
_IF_TOOL_CALLS = re.compile(r"(else\s+)?if\b.*[\s(](\.\w+)*\.ToolCalls\b", re.DOTALL)  # if and .A .ToolCalls
_LOOP_OVER_TOOLS = re.compile(r"range\s+(?:(?:\$\w+\s*,\s*)?(?P<tool>\$\w+)\s*:=\s*)?\$?\.Tools")  # $i, $t := .Tools
_STRUCT_OF_TOOL = re.compile(r"\.Function(\.Parameters(\.Properties)?)?$")
_SENTENCE = r"\b[A-Z][a-z]*[ ,][^.!?{}<>\[\]\n]*[.!]"
_ACTION_OR_SENTENCE = re.compile(rf"{_ACTION.pattern}|(?P<sentence>{_SENTENCE})", re.DOTALL)
# currentDate or yesterdayDate, with the format argument that Ollama ignores.
_DATE_FUNCTION = r'(?<![\w.$])(?P<function>currentDate|yesterdayDate)\b(?:\s+"[^"]*"(?=\s*(?:[)|]|-?\}\})))?'

# A tool as Ollama printed it in December 2024, empty descriptions included. Flat properties only.
_TOOL_AS_IN_2024 = (
    '{"type":"function","function":{"name":{{ json .Function.Name }},'
    '"description":{{ json .Function.Description }},"parameters":{"type":"object",'
    '"required":{{ json .Function.Parameters.Required }},"properties":{{ "{" }}{{ $comma := "" }}'
    '{{ range $name, $property := .Function.Parameters.Properties }}{{ $comma }}{{ $comma = "," }}'
    '{{ json $name }}:{"type":{{ json $property.Type }},"description":{{ json $property.Description }}'
    '{{ if $property.Enum }},"enum":{{ json $property.Enum }}{{ end }}}{{ end }}}}}}'
)


def with_instruction(source: str, instruction: str) -> str:
    """Fill the slot with an instruction. As a string literal, it stays text even when it holds template syntax."""
    filled = f"$instruction := {json.dumps(instruction, ensure_ascii=False)}"
    return SLOT.sub(lambda _: filled, source, count=1)


def with_slot(source: str) -> tuple[str, str]:
    """Put a slot where a template says when to call. Return the new source, and the sentences that stood there.

    >>> with_slot("Always call a function. {{ .Tools }}")
    ('{{ $instruction := "" }}{{ $instruction }} {{ .Tools }}', 'Always call a function.')
    """
    sentences: list[str] = []

    def replace(found: re.Match[str]) -> str:
        sentence = found["sentence"]
        if not sentence or not _says_when_to_call(sentence):
            return found[0]
        if sentence not in sentences:
            sentences.append(sentence)
        return "{{ $instruction }}" if sentence == sentences[0] else ""

    slotted = _ACTION_OR_SENTENCE.sub(replace, source)
    return '{{ $instruction := "" }}' + slotted, " ".join(sentences)


def _says_when_to_call(sentence: str) -> bool:
    words = set(re.findall(r"\w+", sentence.lower()))
    if words & {"format", "response", "output", "tags"}:  # it is about the syntax of calls or results, and stays
        return False
    names_tools = words & {"function", "functions", "tool", "tools"}
    return bool(names_tools and words & {"call", "calls", "use", "answer", "respond", "reply"})


def parser_marker(source: str) -> str:
    """Find the text that Ollama's parser takes for the start of a call, which is "{" if the template shows no other.

    It is what the first `if .ToolCalls` prints before any brace or value.

    >>> parser_marker('{{ if .ToolCalls }}<tool_call>{"name": ...{{ end }}')
    '<tool_call>'
    """
    parts = _ACTION.split(source)  # text, code, text, code, ..., text
    is_inside = False
    for code, text_after in zip(parts[1::2], parts[2::2], strict=True):
        if not is_inside:
            is_inside = bool(_IF_TOOL_CALLS.match(code))
        elif not _OPENS_BLOCK.match(code) and not code.startswith(("/*", "else")):
            break
        if is_inside and text_after.strip():
            return text_after.partition("{")[0].strip() or "{"
    return "{"


def bare_tools(source: str) -> Iterator[re.Match[str]]:
    """Find the actions that print a tool or a struct in it without `json`, as in `{{ range .Tools }}{{ . }}`."""
    # For each block that is open, the names that stand for the current tool in it.
    blocks: list[set[str]] = []
    for action in _ACTION.finditer(source):
        code = action["code"]
        tool_names = blocks[-1] if blocks else set()
        if loop := _LOOP_OVER_TOOLS.fullmatch(code):
            blocks.append({".", loop["tool"] or "."})
        elif _OPENS_BLOCK.match(code):  # every block but `if` gives the dot a new meaning
            blocks.append(tool_names if code.startswith("if") else tool_names - {"."})
        elif code == "end":
            blocks = blocks[:-1]
        elif (_STRUCT_OF_TOOL.sub("", code) or ".") in tool_names:
            yield action


def with_fixed_date(source: str, day: date) -> str:
    """Write a date in place of Ollama's date functions, which would give the same trial another prompt every day."""
    days = {"currentDate": day, "yesterdayDate": day - timedelta(days=1)}

    def fix_function(found: re.Match[str]) -> str:
        function = found["function"]
        return f'"{days[function]}"' if function else found[0]

    def fix_action(action: re.Match[str]) -> str:
        return re.sub(f"{_STRING}|{_DATE_FUNCTION}", fix_function, action[0])  # a string is stepped over

    return _ACTION.sub(fix_action, source)


def repair_template(template: Template, *, as_in_2024: bool = False) -> Template:
    """Make a template print tools as JSON wherever Ollama 0.14 or later would print a Go struct.

    `as_in_2024` spells a tool out exactly as servers of December 2024 did, to repeat work of that time.
    A template with nothing to mend is returned itself.
    """
    source = template.source
    for action in reversed(list(bare_tools(source))):  # from the end, so that the earlier positions stay right
        if as_in_2024 and action["code"] == ".":
            # The empty strings keep the action's own braces, and with them its trimming of white space.
            code = '"" }}' + _TOOL_AS_IN_2024 + '{{ ""'
        else:
            code = f"json {action['code']}"
        source = source[: action.start("code")] + code + source[action.end("code") :]
    if source == template.source:
        return template
    return Template(name=f"{template.name} (repaired)", source=source)
