"""Keep text from users and models as text in a terminal, in Markdown, in LaTeX and in a spreadsheet."""

import html
import re

_UNPRINTABLE = re.compile(
    r"""
    [\x00-\x08\x0b-\x1f\x7f-\x9f]  # control characters other than tab and newline
    | [\ud800-\udfff]              # lone surrogates, which UTF-8 cannot hold
    | [\ufffe\uffff]               # characters that XML forbids
    """,
    re.VERBOSE,
)
_MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*|~$\#]
    | (?<![^\W_]) _ | _ (?![^\W_])  # an underscore at the edge of a word: in _this_, but not in get_weather
    | \] (?=[(\[:])                 # the bracket that makes a link of [a](b), [a][b] or [a]: b
    """,
    re.VERBOSE,
)
_LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an argument of the line break before
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
}


def printable(text: str) -> str:
    r"""Spell out each character that could not be shown, as in \x1b."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0]).strip("'"), text)


def one_line(text: str) -> str:
    """Replace each run of white space with one space."""
    return " ".join(text.split())


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that shows the text as it is."""
    text = printable(text.replace("\r\n", "\n"))
    text = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
    return one_line(html.escape(text, quote=False))


def fenced(code: str, language: str = "") -> str:
    """Return a Markdown code block whose fence is longer than any run of backticks in the code."""
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{language}\n{printable(code.rstrip())}\n{fence}\n"


def escape_latex(text: str) -> str:
    """Return one line of LaTeX that shows the text as it is. The escaping of pandas misses <, >, | and [."""
    return one_line(text).translate(str.maketrans(_LATEX_ESCAPES))


def escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + printable(cell)
    return printable(cell)
