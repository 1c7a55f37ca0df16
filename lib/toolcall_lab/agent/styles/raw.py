"""The raw style, which works even where a server has no support for tools."""

from collections.abc import Sequence

from toolcall_lab.agent.styles.base import as_parsed
from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.backends.base import OnText
from toolcall_lab.parsing.reasoning import apart_from_reasoning, attempt_in
from toolcall_lab.records import Json, Message, Step


class Raw(Chat):
    """Sends the whole prompt as text, and reads the calls out of the reply's text."""

    raw = True
    parsed_by_server = False

    def ask_as_is(self, turns: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        prompt = self.render_as_is(turns, tools)
        step = apart_from_reasoning(self.backend.complete(prompt, options, on_text))
        if not tools or step.malformed:
            return step
        return as_parsed(step, attempt_in(step, self.stack.call_format, tools))

    def render_as_is(self, turns: Sequence[Message], tools: Sequence[Json]) -> str:
        return self._raw_prompt(turns, tools)
