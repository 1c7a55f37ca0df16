"""Chooses a slot of llama-server for each request, so that a prefix which many prompts share is read only once.

A slot remembers the last prompt that it read, and reads only what is new in the next. But slots do not learn from one
another. So the first prompt with a new beginning is read in one slot and saved to a file, which the others load.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os.path import commonprefix

from toolcall_lab.backends.http import JsonClient
from toolcall_lab.errors import LabError

WORTH_LOADING = 200  # characters; loading a saved slot takes less time than reading this many
_SAVED_FILE = {"filename": "prefix.bin"}


class Slots:
    """The slots of one server, which several threads share."""

    def __init__(self, server: JsonClient, count: int) -> None:
        self._server = server
        self._last_prompts = [""] * count
        self._free = list(range(count))  # the one that was used longest ago comes first
        self._one_is_free = threading.Condition()
        self._saved_prompt = ""
        self._using_saved_file = threading.Lock()

    @contextmanager
    def holding(self, prompt: str, timeout: float) -> Iterator[int]:
        """Yields the number of a slot that knows as much of the prompt as can be had, and keeps it until the end."""
        with self._one_is_free:
            self._one_is_free.wait_for(lambda: self._free)
            slot = max(self._free, key=lambda each: _shared(prompt, self._last_prompts[each]))
            self._free.remove(slot)
        try:
            if len(self._last_prompts) > 1:
                with suppress(LabError):  # the request itself reports a prompt that is too long
                    self._catch_up(slot, prompt, timeout)
            self._last_prompts[slot] = prompt
            yield slot
        finally:
            with self._one_is_free:
                self._free.append(slot)
                self._one_is_free.notify()

    def _catch_up(self, slot: int, prompt: str, timeout: float) -> None:
        known = _shared(prompt, self._last_prompts[slot])
        if _is_most_of(known, prompt) and known >= _shared(prompt, self._saved_prompt):
            return  # as in a conversation's later steps, which should not wait for the lock
        with self._using_saved_file:
            saved = _shared(prompt, self._saved_prompt)
            if saved > known + WORTH_LOADING:
                self._server.call("POST", f"/slots/{slot}?action=restore", timeout, json=_SAVED_FILE)
            if not _is_most_of(max(known, saved), prompt):
                self._server.call(
                    "POST", "/completion", timeout, json={"prompt": prompt, "n_predict": 1, "id_slot": slot}
                )
                self._server.call("POST", f"/slots/{slot}?action=save", timeout, json=_SAVED_FILE)
                self._saved_prompt = prompt


def _shared(one: str, other: str) -> int:
    """Returns the number of characters with which both texts begin."""
    return len(commonprefix([one, other]))  # noqa: RUF071 (these are not paths)


def _is_most_of(characters: int, prompt: str) -> bool:
    return characters > len(prompt) / 2
