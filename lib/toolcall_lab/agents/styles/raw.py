"""The kit sends the prompt as text, and parses the reply itself."""

from collections.abc import Sequence
from functools import cached_property

from toolcall_lab.agents.styles.base import Style, as_parsed
from toolcall_lab.backends.base import OnText
from toolcall_lab.families.reasoning import apart_from_reasoning, attempt_in
from toolcall_lab.records import Json, Message, Step


class Raw(Style):
    raw = True

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        step = apart_from_reasoning(self.backend.complete(self.render(messages, tools), options, on_text))
        if not tools or step.malformed:
            return step
        return as_parsed(step, attempt_in(step, self.stack.call_format, tools))

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        prompt = self.prompter.render(self._worded(messages, tools), tools, self.stack.options)
        bos = self.backend.special_tokens()["bos_token"]
        return prompt.removeprefix(bos) if bos and prompt.startswith(bos) and self._server_adds_bos else prompt

    @cached_property
    def _server_adds_bos(self) -> bool:
        """Judged on tokens, since the file's flag may be absent and the default differs by tokenizer."""
        return self.backend.count_tokens(self.backend.special_tokens()["bos_token"], self.stack.options) > 1
