"""Have the model write to the user."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from toolcall_lab.agents.guard.parts import ANSWER, CALL, TASK, Layout, Server, Settings
from toolcall_lab.agents.guard.prompts import SHORT, briefed, without_calls
from toolcall_lab.agents.guard.scene import Scene, calls_in
from toolcall_lab.agents.guard.schemas import about
from toolcall_lab.agents.guard.words import ERROR, passes_over


@dataclass
class Replier:
    settings: Settings
    server: Server
    scene: Scene
    layout: Layout | None
    notes: list[str]

    def reply(self, calls_prompt: str = "") -> Iterable[str]:
        """At the end of that prompt, or else with no tools in view."""
        text: Iterable[str]
        if not self.layout:
            text = [self.server.chat(without_calls(self.settings, self.scene), []).text]
        elif not calls_prompt:
            text = self.server.write(self.prompt)
        else:
            stop = [f"\n{TASK}:", f"\n{CALL}:", self.layout.opening("user")]  # plain text has no end token
            stop += [f"\n- {about(each)}:" for each in list(self.scene.offered.values())[:1]]  # or it lists them again
            # After an error, a small model may make up the value that it was asked for.
            opening = " That failed:" * all(map(ERROR.match, self.scene.results or [""]))
            text = _opened(opening, self.server.write(f"{calls_prompt}{ANSWER}:{opening}", stop))
        return self._reporting(text) if self.scene.is_after_result and self.settings.report else text

    @cached_property
    def prompt(self) -> str:
        """The examples are a finished conversation, so that none is taken for the user's own."""
        assert self.layout
        examples = self.settings.reply_examples
        before = self.layout.write(briefed(examples, self.settings.reply_instruction)) if examples else ""
        return before + self.server.render(without_calls(self.settings, self.scene))

    def _reporting(self, pieces: Iterable[str]) -> Iterator[str]:
        """The reply, and then each short result that it passed over."""
        reply, given, results = "", self.scene.given, self.scene.results
        for piece in pieces:
            reply += piece
            yield piece
        before = [each["content"] for each in given[: -len(results)]]
        known = json.dumps([calls_in(given), *before], ensure_ascii=False)
        for result in results:
            if len(result) <= SHORT and passes_over(reply, result, known):
                self.notes.append("added a result that the reply left out")
                yield " (" + re.sub(r'[{}"]', "", result) + ")"


def _opened(opening: str, pieces: Iterable[str]) -> Iterator[str]:
    pieces = iter(pieces)
    yield (opening + next(pieces, "")).lstrip()
    yield from pieces
