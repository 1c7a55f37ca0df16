"""Search, Calculator and Send Email: the example tools of the ReAct style, in which a model writes its calls as text.

The docstrings of the three tools reach the prompt. Their helpers stay in this file, because the hash of a tool's
source follows no other module of the kit.
"""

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
from toolcall_lab.tools.marking import tool

KEY_VARIABLE = "SERPAPI_API_KEY"
NO_RESULTS = "No results. Try other words."
MAX_RESULTS = 2
FILLER_WORD = re.compile(r"an?|the|of|in|on|at|to|is|are|was|it|its|s|and|or|for|by|as|how|what|who|when|which|does")
ADDRESS = re.compile(r"""[^\s@,;<>"]+@[\w-]+(\.[\w-]+)+""")  # one address alone, such as name@example.com
MAX_EXPRESSION_LENGTH = 500
MAX_DIGITS = 1000
MAX_FACTORIAL = 400


class Email(Record):
    """An email that the model asked to send."""

    to: str
    subject: str
    text: str


class ReactTools:
    """Provides the three tools. "auto" searches with SerpAPI when a key is set, and otherwise in a local corpus."""

    _never_read = ("outbox",)  # no result depends on it, so it stays out of the tools' fingerprints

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
        self.endpoint = endpoint
        self.timeout = timeout
        self.outbox: list[Email] = []

    @tool(name="Search")
    def search(self, query: Annotated[str, "A few words about one fact"]) -> str:
        """Look up a fact. Ask about one thing at a time."""
        if self.backend == "serpapi":
            found = _search_web(query, self.endpoint, self.timeout)
        else:
            found = _search_corpus(query)
        return "\n".join(found[:MAX_RESULTS]) or NO_RESULTS

    @tool(name="Calculator")
    def calculate(self, expression: Annotated[str, "Arithmetic with no units or variables"]) -> int | float:
        """Work out an arithmetic expression, such as (12.5 + 3) * sqrt(4)."""
        if len(expression) > MAX_EXPRESSION_LENGTH:
            raise ValueError(f"the expression is longer than {MAX_EXPRESSION_LENGTH} characters.")
        # Replaced in the text, because as an operator ^ would bind more loosely than + and *.
        source = expression.strip().replace("^", "**")
        tree = ast.parse(source, "expression", mode="eval").body
        if not all(_is_arithmetic(node) for node in ast.walk(tree)):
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


def _search_corpus(query: str) -> list[str]:
    """List the passages on the query's topic, those that share most words first. "height" alone finds nothing."""
    asked = _words(query)
    overlaps = {}
    for passage in _corpus():
        in_topic = asked & _words(passage["topic"])
        in_text = asked & _words(passage["text"])
        if in_topic:
            overlaps[passage["text"]] = (len(in_topic), len(in_text))
    return sorted(overlaps, key=lambda text: overlaps[text], reverse=True)


@cache
def _corpus() -> list[Json]:
    return yaml.safe_load(Path(__file__).with_name("corpus.yaml").read_bytes())


def _words(text: str) -> set[str]:
    """Return the words that carry meaning, in lower case and without a plural s."""
    words = re.findall(r"\w+", text.casefold())
    return {word.removesuffix("s") for word in words if not FILLER_WORD.fullmatch(word)}


def _search_web(query: str, endpoint: str, timeout: float) -> list[str]:
    """List what SerpAPI finds, best first. Neither a result, an error nor a log shows the key."""
    hide_in_request_log()
    key = secret(KEY_VARIABLE)
    if not key:
        raise RuntimeError(f"{KEY_VARIABLE} is not set on the machine that runs this tool.")
    try:
        response = httpx.get(endpoint, params={"engine": "google", "q": query, "api_key": key}, timeout=timeout)
        page = response.raise_for_status().json()
        return [snippet.replace(key, "[hidden]") for snippet in _snippets(page)]
    except httpx.HTTPStatusError as error:
        reason = f"HTTP {error.response.status_code}"
    except (httpx.HTTPError, ValueError, AttributeError, TypeError) as error:
        reason = type(error).__name__
    # Raised out here so that the original, which holds the URL and so the key, is not chained.
    raise RuntimeError(f"the SerpAPI search failed ({reason}).")


def _snippets(page: Json) -> list[str]:
    """List the texts in a page of SerpAPI's results, any direct answer first."""
    box = page.get("answer_box", {})
    texts = [
        box.get("answer") or box.get("result") or box.get("snippet"),
        page.get("knowledge_graph", {}).get("description"),
        *(result.get("snippet") for result in page.get("organic_results", ())),
    ]
    return [str(text) for text in texts if text]


def _is_arithmetic(node: ast.AST) -> bool:
    """Tell whether the calculator allows this part of an expression."""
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
    if n > MAX_FACTORIAL:
        raise ValueError("the factorial is too large.")
    return math.factorial(n)


def _round(number: float, digits: int | None = None) -> float:
    if digits is not None and abs(digits) > MAX_DIGITS:  # round() would compute 10**digits
        raise ValueError("the number of digits is too large.")
    return round(number, digits)


CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS = {"abs": abs, "min": min, "max": max, "round": _round, "pow": _power, "factorial": _factorial}
FUNCTIONS |= {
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
