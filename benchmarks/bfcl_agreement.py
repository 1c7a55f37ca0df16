"""Do our checks agree with BFCL's own checker, on its gold answers and on spoiled ones?

The checker's source is read from the checksummed wheel and run as it is. It evaluates no text.
"""

import ast
import enum
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import pandas as pd

import toolcall_lab as lab
from toolcall_lab.cases import bfcl
from toolcall_lab.cases.judge import judge
from toolcall_lab.records import Stack

Calls = list[tuple[str, dict[str, Any]]]
STACK = Stack(weights="", server="", agent="raw", options={}, max_steps=1)
SETUP = lab.Setup("none")


def their_checker() -> Callable[[list[Any], Calls, list[Any], str], bool]:
    """Without its imports, which would bring in a handler for every model that BFCL knows."""
    module = ast.parse(bfcl.read("eval_checker/ast_eval/ast_checker.py"))
    module.body = [node for node in module.body if not isinstance(node, ast.ImportFrom | ast.Import)]
    language = enum.Enum("language", "PYTHON JAVA JAVASCRIPT")
    keeps_dots: Any = defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
    names: dict[str, Any] = {"re": re, "Language": language, "MODEL_CONFIG_MAPPING": keeps_dots}
    exec(compile(module, "ast_checker.py", "exec"), names)
    return lambda functions, calls, truth, category: names["ast_checker"](
        functions, [{name: arguments} for name, arguments in calls], truth, language.PYTHON, category, "model"
    )["valid"]


def gold(accepted: Any, draw: random.Random) -> Any:
    """One of the answers that an entry accepts."""
    if isinstance(accepted, list):
        return [gold(item, draw) for item in accepted]
    if not isinstance(accepted, dict):
        return accepted
    chosen = {name: draw.choice(own or [""]) if isinstance(own, list) else own for name, own in accepted.items()}
    return {name: gold(value, draw) for name, value in chosen.items() if value != ""}


def spoil(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: spoil(own) for name, own in value.items()} or {"unheard_of": 1}
    if isinstance(value, list):
        return [*map(spoil, value)] or [1]
    return not value if isinstance(value, bool) else f"{value} x" if isinstance(value, str | None) else value + 1


def answers(calls: Calls, draw: random.Random) -> Iterator[tuple[str, Calls]]:
    (name, arguments), others = calls[0], calls[1:]
    yield "gold", calls
    yield "calls reversed", calls[::-1]
    yield "wrong tool", [(f"{name}_2", arguments), *others]
    yield "call missing", others
    yield "call repeated", [*calls, calls[0]]
    yield "argument added", [(name, arguments | {"unheard_of": 1}), *others]
    if not arguments:
        return
    key = draw.choice(sorted(arguments))
    value = arguments[key]
    yield "argument left out", [(name, {own: arguments[own] for own in arguments if own != key}), *others]
    changes = {"wrong value": spoil(value), "wrong type": [value] if isinstance(value, str) else str(value)}
    if isinstance(value, str):
        changes["case and spacing"] = value.upper().replace(" ", "")
    if type(value) is int:
        changes["integer as a float"] = float(value)
    for kind, changed in changes.items():
        yield kind, [(name, arguments | {key: changed}), *others]


def agreement(every: int = 1) -> pd.DataFrame:
    """A row for each answer, with both verdicts. The categories without answers have no checker to compare."""
    theirs, draw, rows = their_checker(), random.Random(0), []
    for category in (name for name in bfcl.CATEGORIES if not name.endswith("relevance")):
        entries = zip(
            bfcl.cases(category), bfcl.entries(category), bfcl.entries(category, "data/possible_answer"), strict=True
        )
        for case, question, answer in list(entries)[::every]:
            truth = answer["ground_truth"]
            right = [(name, gold(accepted, draw)) for call in truth for name, accepted in call.items()]
            for kind, calls in answers(right, draw):
                step = lab.Step(request={}, calls=tuple(lab.Call(name=name, arguments=own) for name, own in calls))
                trial = lab.Trial(setup=SETUP, stack=STACK, case=case, repeat=0, seed=0, started="", steps=(step,))
                verdicts = judge(trial).reason is None, theirs(question["function"], calls, truth, category)
                rows.append([case.id, kind, *verdicts, calls])
    table = pd.DataFrame(rows, columns=["case", "answer", "ours", "theirs", "calls"])
    return table.assign(agree=table["ours"] == table["theirs"])


if __name__ == "__main__":
    results = agreement()
    print(results.groupby("answer", sort=False)["agree"].agg(["size", "sum", "mean"]).to_string())
    print(results[~results["agree"]].to_string(index=False, max_colwidth=150))
