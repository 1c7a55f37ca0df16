"""The chat style, which asks as ChatOllama or ChatOpenAI would."""

from collections.abc import Sequence

from toolcall_lab.agent.styles.base import Style
from toolcall_lab.backends.base import OnText
from toolcall_lab.parsing.reasoning import apart_from_reasoning
from toolcall_lab.records import Json, Message, Step


class Chat(Style):
    """Sends messages and tools. The server builds the prompt and parses the reply."""

    parsed_by_server = True

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        return self.ask_as_is(self._with_instructions(messages, tools), tools, options, on_text)

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        return self.render_as_is(self._with_instructions(messages, tools), tools)

    def ask_as_is(self, turns: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        """Ask with turns that already hold the setup's system prompt and wording."""
        return apart_from_reasoning(self.backend.chat(turns, tools, options, on_text))

    def render_as_is(self, turns: Sequence[Message], tools: Sequence[Json]) -> str:
        return self.backend.chat_prompt(turns, tools, self.stack.options)
