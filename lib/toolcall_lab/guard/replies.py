"""Have the model write to the user."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile

from toolcall_lab.guard.parts import ANSWER, CALL, TASK, Layout, Server, Settings
from toolcall_lab.guard.prompts import briefed, without_calls
from toolcall_lab.guard.scene import Scene
from toolcall_lab.guard.schemas import about


@dataclass
class Replier:
    settings: Settings
    server: Server
    scene: Scene
    layout: Layout | None

    def reply(self, calls_prompt: str = "") -> Iterable[str]:
        """Return the model's own words, written at the end of that prompt, or else with no tools in view."""
        if not self.layout:
            return [self.server.chat(without_calls(self.settings, self.scene), []).text]
        if not calls_prompt:
            return self.server.write(self.prompt)
        stop = [f"\n{TASK}:", f"\n{CALL}:", self.layout.opening("user")]  # plain text has no end token
        stop += [f"\n- {about(each)}:" for each in list(self.scene.offered.values())[:1]]  # or it lists them again
        return _without_leading_space(self.server.write(f"{calls_prompt}{ANSWER}:", stop))

    @cached_property
    def prompt(self) -> str:
        """The examples are a finished conversation, so that none is taken for the user's own."""
        assert self.layout
        examples = self.settings.reply_examples
        before = self.layout.write(briefed(examples, self.settings.reply_instruction)) if examples else ""
        return before + self.server.render(without_calls(self.settings, self.scene))


def _without_leading_space(pieces: Iterable[str]) -> Iterator[str]:
    pieces = dropwhile(lambda piece: not piece.strip(), pieces)
    yield next(pieces, "").lstrip()
    yield from pieces
