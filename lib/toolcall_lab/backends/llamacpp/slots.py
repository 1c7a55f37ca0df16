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


class Slots:
    """The slots of one server, which several threads share."""

    def __init__(self, server: JsonClient, count: int) -> None:
        self._server = server
        self._last_prompts = [""] * count
        self._free = list(range(count))  # the one that was used longest ago comes first
        self._one_is_free = threading.Condition()
        self._saved_prompts = [""] * count  # each slot has a file, since several beginnings may be in use at once
        self._using_saved_files = threading.Lock()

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
        _, saved = self._best_saved(prompt)
        if _is_most_of(known, prompt) and saved <= known + WORTH_LOADING:
            return  # as in a conversation's later steps, which should not wait for the lock
        with self._using_saved_files:
            owner, saved = self._best_saved(prompt)
            if saved > known + WORTH_LOADING:
                self._server.call("POST", f"/slots/{slot}?action=restore", timeout, json=_file_of(owner))
            if not _is_most_of(max(known, saved), prompt):
                reading = {"prompt": prompt, "n_predict": 1, "id_slot": slot}
                self._server.call("POST", "/completion", timeout, json=reading)
                self._server.call("POST", f"/slots/{slot}?action=save", timeout, json=_file_of(slot))
                self._saved_prompts[slot] = prompt

    def _best_saved(self, prompt: str) -> tuple[int, int]:
        """Returns the slot whose file holds most of the prompt, and how many characters that is."""
        lengths = [_shared(prompt, saved) for saved in self._saved_prompts]
        return lengths.index(max(lengths)), max(lengths)


def _file_of(slot: int) -> dict[str, str]:
    return {"filename": f"slot-{slot}.bin"}


def _shared(one: str, other: str) -> int:
    """Returns the number of characters with which both texts begin."""
    return len(commonprefix([one, other]))  # noqa: RUF071 (these are not paths)


def _is_most_of(characters: int, prompt: str) -> bool:
    return characters > len(prompt) / 2
