"""The server builds the prompt and parses the reply."""

from collections.abc import Sequence

from toolcall_lab.agent.styles.base import Style
from toolcall_lab.backends.base import OnText
from toolcall_lab.parsing.reasoning import apart_from_reasoning
from toolcall_lab.records import Json, Message, Step


class Chat(Style):
    parsed_by_server = True

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        return apart_from_reasoning(self.backend.chat(self._worded(messages, tools), tools, options, on_text))

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        return self.backend.chat_prompt(self._worded(messages, tools), tools, self.stack.options)
