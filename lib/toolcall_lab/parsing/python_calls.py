"""Read calls that are written as Python, such as `[f(a=1), g()]`, and tell them from prose and from code to be read."""

import re

from toolcall_lab.parsing.cursor import Cursor
from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import NAME, PythonReader, Unreadable
from toolcall_lab.parsing.schemas import Tools, offered_name
from toolcall_lab.parsing.tokens import ENDS
from toolcall_lab.records import Call

LIST_OPENING = rf"\[\s*+{NAME}\("  # [f(
_STATEMENT_OPENING = rf"[\s;,]*+(?P<print>print\(\s*+)?(?P<name>{NAME})(?=\()"  # f, or print(f
_STATEMENT_END = r"[ \t]*+;?(?:[ \t]*+#.*+)?(?![^\r\n])"  # perhaps a semicolon and a comment, and then no more
_NEXT_ON_SAME_LINE = rf"[ \t]*+[;,][ \t]*+(?={NAME}\()"  # the "; " in "f(); g()"
_REPLY_END = rf"\s*+(?:```\s*+)?(?:{ENDS}|\Z)"
_LINE_END = re.compile(r"[ \t\r]*+(?:$|[<`])", re.MULTILINE)  # or a tag, or a code fence
_KEYWORD_OR_NO_ARGUMENTS = re.compile(rf"\s*+(?:{NAME}\s*+=(?!=)|\))")  # what follows "f(" in f(a=1) and in f()


def read_python_list(source: str) -> list[Call]:
    """Read `[f(a=1), g()]`, with the names exactly as they are written."""
    return [checked_call(name, arguments) for name, arguments in PythonReader(source).calls()]


def read_list_of_offered(source: str, tools: Tools) -> list[Call]:
    """Read `[default_api.f(a=1), g()]`, with the names under which the tools are offered."""
    return [checked_call(offered_name(name, tools), arguments) for name, arguments in PythonReader(source).calls()]


def read_statements(cursor: Cursor, tools: Tools, separator: str = "") -> list[Call]:
    """Read calls that stand in no list, such as `f(a=1); print(g())`, for as long as `separator` follows each."""
    calls = []
    while opening := cursor.take(_STATEMENT_OPENING):
        calls += read_list_of_offered(f"[{opening['name']}{cursor.take_bracketed()}]", tools)
        if opening["print"]:
            cursor.take(r"\s*+\)")
        if not cursor.take(separator):
            break
    return calls


def read_line(
    cursor: Cursor, name: re.Match[str], tools: Tools, *, is_first: bool, is_fenced: bool
) -> list[Call] | None:
    """Read `f(a=1)` where nothing announces a call, or return None if it is prose.

    A call to an offered tool with named arguments needs only a line of its own, outside a code fence. If the
    arguments are positional, or the offer is not known, it has to be the whole reply. If both, it is prose.
    `is_first` says that no prose comes before it.
    """
    if tools is None:
        is_offered = is_first
    else:
        is_offered = offered_name(name[0].strip(), tools) in tools
    opens_line = is_first or cursor.text[cursor.at - 1] == "\n"
    if not is_offered or not opens_line:
        return None

    has_keywords = _KEYWORD_OR_NO_ARGUMENTS.match(cursor.text, name.end() + 1)
    calls = problem = None
    try:
        calls = read_statements(cursor, tools, _NEXT_ON_SAME_LINE)
    except Unreadable as error:
        problem = error  # it counts only if this turns out to be meant as a call
    cursor.take(_STATEMENT_END)

    if is_first and cursor.peek(_REPLY_END):
        is_call = bool(has_keywords or tools)
    else:
        is_call = bool(has_keywords and tools and not is_fenced and cursor.peek(_LINE_END))
    if not is_call:
        return None
    if problem:
        raise problem
    return calls


def resembles_call_list(opening: re.Match[str], source: str) -> bool:
    """Tell an attempt at a list of calls from a Markdown link, a formula or a line of code.

    `opening` is the match of `[f(` in the reply, and `source` is the whole list.
    """
    text = opening.string
    start = opening.start()
    end = start + len(source)
    before = text[max(0, start - 20) : start].rstrip(" \t")
    arguments = source.removeprefix(opening[0]).lstrip()
    if text.startswith("(", end) or before.endswith("="):  # [f(x)](link), or y = [f(x)]
        return False
    if _KEYWORD_OR_NO_ARGUMENTS.match(arguments):
        return True
    if not _LINE_END.match(text, end) or re.search(r"\) for \w", source):  # in a sentence, or [f(x) for x in y]
        return False
    if re.match(rf"{NAME}\W", arguments):  # [f(x)] is a formula, unless a line, a label, a tag or a fence leads to it
        return not before or before[-1] in "\n:>`"
    return True
