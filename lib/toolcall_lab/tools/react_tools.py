"""Search, Calculator and Send Email, for the text ReAct style."""

import ast
import math
import operator
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import httpx
import yaml
from simpleeval import SimpleEval

from toolcall_lab.errors import LabError
from toolcall_lab.files.env_file import secret
from toolcall_lab.records import Json, Record
from toolcall_lab.redaction import hide_in_request_log
from toolcall_lab.tools.making import tool

KEY_VARIABLE = "SERPAPI_API_KEY"
NO_RESULTS = "No results. Try other words."
MAX_RESULTS = 2
FILLER = re.compile(r"an?|the|of|in|on|at|to|is|are|was|it|its|s|and|or|for|by|as|how|what|who|when|which|does")
ADDRESS = re.compile(r"""[^\s@,;<>"]+@[\w-]+(\.[\w-]+)+""")
MAX_EXPRESSION_LENGTH = 500
MAX_DIGITS = 1000


class Email(Record):
    to: str
    subject: str
    text: str


class ReactTools:
    """A tool provider. "auto" searches with SerpAPI when a key is set, and otherwise in a local corpus."""

    def __init__(
        self,
        search: Literal["auto", "local", "serpapi"] = "auto",
        *,
        endpoint: str = "https://serpapi.com/search.json",
        timeout: float = 20,
    ) -> None:
        if search not in ("auto", "local", "serpapi"):
            raise LabError(f"Unknown search {search!r}. Use auto, local or serpapi.")
        # The key is read for each search and never kept, since a tool travels whole to Dask workers.
        has_key = search != "local" and bool(secret(KEY_VARIABLE))
        if search == "serpapi" and not has_key:
            raise LabError(f'SerpAPI needs a key. Set {KEY_VARIABLE}, also read from .env, or use search="local".')
        self.backend = "serpapi" if has_key else "local"
        self.endpoint, self.timeout = endpoint, timeout
        self.outbox: list[Email] = []

    @tool(name="Search")
    def search(self, query: Annotated[str, "A few words about one fact"]) -> str:
        """Look up a fact. Ask about one thing at a time."""
        found = self._search_web(query) if self.backend == "serpapi" else _search_corpus(query)
        return "\n".join(found[:MAX_RESULTS]) or NO_RESULTS

    @tool(name="Calculator")
    def calculate(self, expression: Annotated[str, "Arithmetic with no units or variables"]) -> int | float:
        """Work out an arithmetic expression, such as (12.5 + 3) * sqrt(4)."""
        if len(expression) > MAX_EXPRESSION_LENGTH:
            raise ValueError(f"the expression is longer than {MAX_EXPRESSION_LENGTH} characters.")
        # Replaced in the text, because as an operator ^ would bind more loosely than + and *.
        source = expression.strip().replace("^", "**")
        tree = ast.parse(source, "expression", mode="eval").body
        if not all(map(_is_arithmetic, ast.walk(tree))):
            raise ValueError(f"use only numbers, + - * / // % **, and {', '.join([*CONSTANTS, *FUNCTIONS])}.")
        result = SimpleEval(OPERATORS, FUNCTIONS, CONSTANTS).eval(source, tree)
        if not isinstance(result, int | float) or not abs(result) < 10**MAX_DIGITS:
            raise ValueError("the result is too large, or is not a real number.")
        return result

    @tool(name="Send Email")
    def send_email(self, to: Annotated[str, "One email address"], subject: str, text: str) -> str:
        """Send an email, given the recipient's address, the subject and the text."""
        if not ADDRESS.fullmatch(to):
            raise ValueError(f"{to!r} is not an email address. Give one such as name@example.com.")
        self.outbox.append(Email(to=to, subject=subject, text=text))
        return f"Done: the email to {to} is in the outbox."

    def _search_web(self, query: str) -> list[str]:
        hide_in_request_log()
        if not (key := secret(KEY_VARIABLE)):
            raise RuntimeError(f"{KEY_VARIABLE} is not set on the machine that runs this tool.")
        parameters = {"engine": "google", "q": query, "api_key": key}
        try:
            page = httpx.get(self.endpoint, params=parameters, timeout=self.timeout).raise_for_status().json()
            return [snippet.replace(key, "[hidden]") for snippet in _snippets(page)]
        except httpx.HTTPStatusError as error:
            reason = f"HTTP {error.response.status_code}"
        except (httpx.HTTPError, ValueError, AttributeError, TypeError) as error:
            reason = type(error).__name__
        # Raised out here so that the original, which holds the URL and so the key, is not chained.
        raise RuntimeError(f"the SerpAPI search failed ({reason}).")


def _snippets(page: Json) -> list[str]:
    box = page.get("answer_box", {})
    texts = [
        box.get("answer") or box.get("result") or box.get("snippet"),
        page.get("knowledge_graph", {}).get("description"),
        *(result.get("snippet") for result in page.get("organic_results", ())),
    ]
    return [str(text) for text in texts if text]


@cache
def _corpus() -> list[Json]:
    return yaml.safe_load(Path(__file__).with_name("corpus.yaml").read_text(encoding="utf-8"))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold()) if not FILLER.fullmatch(word)}


def _search_corpus(query: str) -> list[str]:
    """The passages that overlap most. A topic word must match, so "height" alone finds nothing."""
    asked = _words(query)
    overlaps = {
        passage["text"]: (len(asked & _words(passage["topic"])), len(asked & _words(passage["text"])))
        for passage in _corpus()
    }
    on_topic = [text for text in overlaps if overlaps[text][0]]
    return sorted(on_topic, key=overlaps.__getitem__, reverse=True)


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return type(node.value) in (int, float)
    if isinstance(node, ast.Name):
        return node.id in CONSTANTS or node.id in FUNCTIONS
    return type(node) in (ast.BinOp, ast.UnaryOp, ast.Call, ast.Load, *OPERATORS)


def _power(base: float, exponent: float) -> float:
    if abs(base) > 1 and exponent > MAX_DIGITS / math.log10(abs(base)):
        raise ValueError("the power is too large.")
    return base**exponent


def _factorial(n: int) -> int:
    if n > 400:
        raise ValueError("the factorial is too large.")
    return math.factorial(n)


def _round(number: float, digits: int | None = None) -> float:
    if digits is not None and abs(digits) > MAX_DIGITS:  # round() would compute 10**digits
        raise ValueError("the number of digits is too large.")
    return round(number, digits)


CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS = {"abs": abs, "min": min, "max": max, "round": _round, "pow": _power, "factorial": _factorial} | {
    name: getattr(math, name) for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "floor", "ceil")
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
