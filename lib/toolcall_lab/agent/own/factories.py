"""Make a user's agent with its factory: a function that takes no messages, and returns or yields the agent."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, contextmanager
from typing import Any, NamedTuple

from langchain_core.runnables import Runnable

from toolcall_lab.errors import LabError
from toolcall_lab.threads import on_shared_loop

_SUPPLIED = ("config", "context")  # the parameters that a factory may need


class Product(NamedTuple):
    """What one call of a factory has made."""

    agent: Any
    is_async: bool  # its parts then belong to the shared event loop
    held_open: Any = None  # whatever must live for as long as the agent does


_products: dict[tuple[Callable[..., Any], str], Product] = {}  # by the factory and its context, so each is made once


def is_factory(given: Any) -> bool:
    """Tell a factory from an agent that is a function. The latter needs messages, under whatever name."""
    if isinstance(given, Runnable | type) or not callable(given):
        return False
    parameters = inspect.signature(given).parameters
    return "messages" not in parameters and set(_needed(given)) <= set(_SUPPLIED)


def _needed(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]


def made_by(factory: Callable[..., Any], context: Any, name: str) -> Any:
    """Return the agent that the factory makes for this context."""
    key = factory, repr(context)
    if key not in _products:
        if context is None and "context" in _needed(factory):
            raise LabError(f"The factory {name} needs a context. Give it with --context, or Setup(context=).")
        try:
            _products[key] = _call(factory, context)
        except Exception as error:
            raise LabError(f"The factory {name} raised {type(error).__name__}: {error}") from error
    return _products[key].agent


def is_async_product(agent: Any) -> bool:
    """Tell whether an async factory made this agent."""
    return any(product.agent is agent and product.is_async for product in _products.values())


def _call(factory: Callable[..., Any], context: Any) -> Product:
    arguments: dict[str, Any] = {}
    if "config" in _needed(factory):
        arguments["config"] = {"configurable": {}}  # as LangGraph's server would pass it
    if context is not None and "context" in inspect.signature(factory).parameters:
        arguments["context"] = context
    if inspect.isgeneratorfunction(factory):
        factory = contextmanager(factory)
    elif inspect.isasyncgenfunction(factory):
        factory = asynccontextmanager(factory)

    made = factory(**arguments)
    if inspect.iscoroutine(made):
        return Product(on_shared_loop(made).result(), is_async=True)
    if isinstance(made, AbstractAsyncContextManager):
        entered: Future[Any] = Future()
        task = on_shared_loop(_hold_open(made, entered))
        return Product(entered.result(), is_async=True, held_open=task)
    if isinstance(made, AbstractContextManager):
        return Product(made.__enter__(), is_async=False, held_open=made)
    return Product(made, is_async=False)


async def _hold_open(manager: AbstractAsyncContextManager[Any], entered: Future[Any]) -> None:
    """Stay inside the manager, since a session such as MCP's lives only as long as the task that opened it."""
    try:
        async with manager as agent:
            entered.set_result(agent)
            await asyncio.sleep(float("inf"))
    except Exception as error:
        if not entered.done():
            entered.set_exception(error)
