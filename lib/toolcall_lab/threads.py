"""Runs work that may have to be abandoned, such as a user's tool that never returns."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def in_background(action: Callable[..., T], *arguments: Any) -> Future[T]:
    """Starts `action(*arguments)` in a new thread, and returns its future result.

    Unlike an executor's thread, this one cannot hold up exit. It has no event loop, even under Jupyter.
    """
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(action(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()
    return outcome


def on_shared_loop(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts async work on the one loop for it all, since an async client belongs to the loop that first used it."""
    return asyncio.run_coroutine_threadsafe(work, _shared_loop())


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    in_background(loop.run_forever)
    return loop
