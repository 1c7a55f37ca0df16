"""Make a user's agent with its factory: a function that takes no messages, and returns or yields the agent."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any

from langchain_core.runnables import Runnable

from toolcall_lab.errors import LabError
from toolcall_lab.threads import on_shared_loop

_made: dict[Callable[..., Any], Any] = {}  # each factory is called once
_held_open: list[Any] = []  # what a factory has opened stays open until the process ends


def is_factory(given: Any) -> bool:
    """Tell whether this is a function that needs no argument, or only LangGraph's `config`."""
    if isinstance(given, Runnable | type) or not callable(given):
        return False
    for name, parameter in inspect.signature(given).parameters.items():
        is_needed = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
        if name == "messages" or (is_needed and name != "config"):
            return False
    return True


def made_by(factory: Callable[..., Any], name: str) -> Any:
    """Return the agent that the factory makes. An async one runs on the loop on which the agent will."""
    if factory not in _made:
        try:
            _made[factory] = _call(factory)
        except Exception as error:
            raise LabError(f"The factory {name} raised {type(error).__name__}: {error}") from error
    return _made[factory]


def _call(factory: Callable[..., Any]) -> Any:
    config = inspect.signature(factory).parameters.get("config")
    needs_config = config is not None and config.default is config.empty
    made = factory(config={"configurable": {}}) if needs_config else factory()
    if inspect.iscoroutine(made):
        return on_shared_loop(made).result()
    if isinstance(made, AbstractAsyncContextManager):
        entered: Future[Any] = Future()
        _held_open.append(on_shared_loop(_hold_open(made, entered)))
        return entered.result()
    if isinstance(made, AbstractContextManager):
        _held_open.append(made)
        return made.__enter__()
    return made


async def _hold_open(manager: AbstractAsyncContextManager[Any], entered: Future[Any]) -> None:
    """Stay inside the manager, since a session such as MCP's lives only as long as the task that opened it."""
    try:
        async with manager as agent:
            entered.set_result(agent)
            forever = asyncio.Event()
            _held_open.append(forever)
            await forever.wait()
    except Exception as error:
        if not entered.done():
            entered.set_exception(error)


def is_async_product(agent: Any) -> bool:
    """Tell whether an async factory made this agent, whose parts then belong to the shared event loop."""
    for factory, made in _made.items():
        original = inspect.unwrap(factory)
        if made is agent and (inspect.iscoroutinefunction(original) or inspect.isasyncgenfunction(original)):
            return True
    return False
