"""The `@tool` decorator, which marks functions and methods, and the means to find those marks again."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

Function = TypeVar("Function", bound=Callable[..., Any])
MARK = "_toolcall_lab_tool"  # the attribute in which a marked function keeps its tool's name and description


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(*, name: str | None = None, description: str | None = None) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, *, name: str | None = None, description: str | None = None) -> Any:
    """Mark a function or method as a tool. It stays an ordinary callable."""
    if function is None:
        return partial(tool, name=name, description=description)
    if isinstance(function, str):
        raise LabError(f"Give the tool's name by keyword: @tool(name={function!r}).")
    unwrapped = getattr(function, "__func__", function)  # as in a static method or a class method
    setattr(unwrapped, MARK, {"name": name, "description": description})
    return function


def marked_members(provider: Any) -> dict[str, Json]:
    """Return the marks on the members of a module, class or instance, by attribute name and base classes first.

    Nothing is read through a descriptor, so no property runs.
    """
    namespaces: tuple[Any, ...]
    if inspect.ismodule(provider):
        namespaces = (provider,)
    elif isinstance(provider, type):
        namespaces = provider.__mro__
    else:
        namespaces = type(provider).__mro__

    marks = {}
    for namespace in reversed(namespaces):
        for attribute, member in vars(namespace).items():
            if isinstance(member, staticmethod | classmethod):
                member = member.__func__
            if mark := inspect.getattr_static(member, MARK, None):
                marks[attribute] = mark
            elif not callable(member):  # a subclass withdraws a tool by setting it to None
                marks.pop(attribute, None)
    return marks
