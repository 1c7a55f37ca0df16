"""What can be read from, or changed in, the text of a Go template. Only Ollama renders one."""

import json
import re
from collections.abc import Iterator
from datetime import date, timedelta

from toolcall_lab.records import Template

# A layout declares this variable, and the wording's instruction becomes its value.
SLOT = re.compile(r'\$instruction := "(?:[^"\\\n]|\\.)*"')
_ACTION = re.compile(r'\{\{(?:-\s)?\s*(/\*.*?\*/|(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`])*?)\s*(?:\s-)?\}\}', re.DOTALL)
_OPENS_BLOCK = re.compile(r"(if|range|with|define|block)\b")
_SENTENCE = r"\b[A-Z][a-z]*[ ,][^.!?{}<>\[\]\n]*[.!]"
# Sentences about the call's syntax, or about results, belong to the layout.
_SAYS_WHEN_TO_CALL = [
    r"\b(function|tool)s?\b",
    r"\b(calls?|use|answer|respond|reply)\b",
    r"^(?!.*\b(format|response|output|tags)\b)",
]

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
    # As a string literal, the instruction stays text even when it holds template syntax.
    return SLOT.sub(lambda _: f"$instruction := {json.dumps(instruction, ensure_ascii=False)}", source, count=1)


def with_slot(source: str) -> tuple[str, str]:
    """The template with a slot where it says when to call, and the sentences that stood there."""
    sentences: dict[str, None] = {}

    def replace(found: re.Match[str]) -> str:
        if not all(re.search(words, found[0], re.IGNORECASE) for words in _SAYS_WHEN_TO_CALL):
            return found[0]
        sentences[found[0]] = None
        return "{{ $instruction }}" if found[0] == next(iter(sentences)) else ""

    either = re.compile(rf"(?P<action>{_ACTION.pattern})|{_SENTENCE}", re.DOTALL)
    slotted = either.sub(lambda found: found["action"] or replace(found), source)
    return '{{ $instruction := "" }}' + slotted, " ".join(sentences)


def parser_marker(source: str) -> str:
    """The text that Ollama's parser waits for: what the first `if .ToolCalls` prints before any brace."""
    pieces = iter(_ACTION.split(source))  # text and actions, alternating
    next(pieces)
    inside = False
    for action, text in zip(pieces, pieces, strict=True):
        if not inside:
            inside = bool(re.match(r"(else\s+)?if\b.*[\s(](\.\w+)*\.ToolCalls\b", action, re.DOTALL))
        elif not (_OPENS_BLOCK.match(action) or action.startswith(("/*", "else"))):
            break
        if inside and text.strip():
            return text.partition("{")[0].strip() or "{"
    return "{"


def _actions_over_tools(source: str) -> Iterator[tuple[re.Match[str], set[str]]]:
    """Each action inside a loop over the tools, with the names that mean the current tool there."""
    blocks: list[set[str]] = []
    for action in _ACTION.finditer(source):
        code, names = action[1], blocks[-1] if blocks else set()
        if loop := re.fullmatch(r"range\s+(?:(?:\$\w+\s*,\s*)?(\$\w+)\s*:=\s*)?\$?\.Tools", code):
            blocks.append({".", loop[1] or "."})
        elif _OPENS_BLOCK.match(code):
            blocks.append(names if code.startswith("if") else names - {"."})
        elif code == "end":
            blocks = blocks[:-1]
        elif names:
            yield action, names


def bare_tools(source: str) -> list[re.Match[str]]:
    """The actions that print a tool, or a part of one, without `json`."""
    parts = r"\.Function(\.Parameters(\.Properties)?)?$"
    return [action for action, names in _actions_over_tools(source) if (re.sub(parts, "", action[1]) or ".") in names]


def with_fixed_date(source: str, day: date) -> str:
    """The server's date would give one trial key another prompt every day."""
    days = {"currentDate": day, "yesterdayDate": day - timedelta(days=1)}
    # A string is stepped over, and the argument that Ollama ignores goes with its function.
    call = r'"(?:[^"\\]|\\.)*"|(?<![\w.$])(currentDate|yesterdayDate)\b(?:\s+"[^"]*"(?=\s*(?:[)|]|-?\}\})))?'

    def fixed(action: re.Match[str]) -> str:
        return re.sub(call, lambda found: f'"{days[found[1]]}"' if found[1] else found[0], action[0])

    return _ACTION.sub(fixed, source)


def repair_template(template: Template, *, as_in_2024: bool = False) -> Template:
    """Print tools as JSON wherever Ollama 0.14 or later would print a Go struct.

    `as_in_2024` spells a tool out exactly as servers of December 2024 did, to repeat work of that time.
    """
    source = template.source
    for action in reversed(bare_tools(source)):
        # The empty strings keep the action's own braces, and with them its trimming of white space.
        code = '"" }}' + _TOOL_AS_IN_2024 + '{{ ""' if as_in_2024 and action[1] == "." else f"json {action[1]}"
        source = source[: action.start(1)] + code + source[action.end(1) :]
    return template if source == template.source else Template(name=f"{template.name} (repaired)", source=source)
