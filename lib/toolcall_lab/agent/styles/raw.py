"""The raw style, which works even where a server has no support for tools."""

from collections.abc import Sequence

from toolcall_lab.agent.styles.base import Style, as_parsed
from toolcall_lab.backends.base import OnText
from toolcall_lab.parsing.reasoning import apart_from_reasoning, attempt_in
from toolcall_lab.records import Json, Message, Step


class Raw(Style):
    """Sends the whole prompt as text, and reads the calls out of the reply's text."""

    raw = True

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        prompt = self.render(messages, tools)
        step = apart_from_reasoning(self.backend.complete(prompt, options, on_text))
        if not tools or step.malformed:
            return step
        return as_parsed(step, attempt_in(step, self.stack.call_format, tools))

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        return self._raw_prompt(self._with_instructions(messages, tools), tools)
