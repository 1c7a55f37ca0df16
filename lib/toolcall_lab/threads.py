"""Runs work that may have to be abandoned, such as a user's tool that never returns."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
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
