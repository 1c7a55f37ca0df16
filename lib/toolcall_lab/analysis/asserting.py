"""Tell a function that gives its verdict by `assert` from one that forgot to return it. Both return None."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any


def only_asserts(function: Callable[..., Any]) -> bool:
    """Say whether the function's source has no `return` and ends with an `assert`."""
    if not __debug__:  # python -O skips every assert
        return False
    definition = _definition(function)
    if definition is None:
        return False
    has_return = any(isinstance(node, ast.Return) for node in ast.walk(definition))
    return not has_return and _ends_with_assert(definition.body)


def _definition(function: Callable[..., Any]) -> ast.FunctionDef | None:
    """Return the function's `def`, if it has one whose source can be read."""
    if isinstance(function, partial):
        return _definition(function.func)
    try:
        # Given the function and not its code, `inspect` would look past a decorator, which may have its own verdict.
        source = inspect.getsource(function.__code__)
        statement = ast.parse(textwrap.dedent(source)).body[0]
    except (AttributeError, IndexError, OSError, SyntaxError):
        return None
    return statement if isinstance(statement, ast.FunctionDef) else None


def _ends_with_assert(block: list[ast.stmt]) -> bool:
    last = block[-1]
    if isinstance(last, ast.If | ast.For | ast.While):
        return all(_ends_with_assert(branch) for branch in (last.body, last.orelse) if branch)
    if isinstance(last, ast.With):
        return _ends_with_assert(last.body)
    return isinstance(last, ast.Assert)
