"""A model with tools, for use on its own in a notebook cell."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from toolcall_lab.agent.loop import Conversation, Task, converse, graph, graph_input
from toolcall_lab.agent.styles import style_for
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.records import Message, Setup, ToolResult
from toolcall_lab.tools.making import as_tools, schema_of

History = Conversation | Sequence[Message]
Event = str | ToolResult | Conversation


class Agent:
    """A model and its tools. It keeps no state: pass the last `Conversation` as `history` to carry on from it."""

    def __init__(
        self,
        setup: Setup | str,
        tools: Iterable[Any] = (),
        *,
        host: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        """`setup` is a model's name, or a `Setup`, which also chooses its template, style and options."""
        self.setup = setup if isinstance(setup, Setup) else Setup(setup)
        self.tools = {tool.name: tool for tool in as_tools(tools)}
        style = style_for(self.setup, backend_for(self.setup, host, timeout))
        style.confirm()
        self.stack = style.stack  # what the setup turned out to mean on this server
        schemas = [schema_of(tool) for tool in self.tools.values()]
        self._task = Task(style, schemas, self.tools, self.stack.options, self.setup.max_steps)

    def chat(self, prompt: str, history: History = ()) -> Conversation:
        """Run the model's calls until it answers."""
        return converse(self._task, _messages(prompt, history))

    async def achat(self, prompt: str, history: History = ()) -> Conversation:
        """Do as `chat` does, without blocking the event loop."""
        arguments = graph_input(self._task, _messages(prompt, history))
        state = await graph().ainvoke(**arguments)
        return state["conversation"]

    def stream(self, prompt: str, history: History = ()) -> Iterator[Event]:
        """Yield text as it is written and each `ToolResult` as it comes, then the `Conversation`."""
        arguments = graph_input(self._task, _messages(prompt, history))
        for mode, event in graph().stream(**arguments, stream_mode=["custom", "values"]):
            if mode == "custom":
                yield event
            else:
                conversation = event["conversation"]
        yield conversation

    async def astream(self, prompt: str, history: History = ()) -> AsyncIterator[Event]:
        """Do as `stream` does, without blocking the event loop."""
        arguments = graph_input(self._task, _messages(prompt, history))
        async for mode, event in graph().astream(**arguments, stream_mode=["custom", "values"]):
            if mode == "custom":
                yield event
            else:
                conversation = event["conversation"]
        yield conversation

    def call_tools(self, prompt: str, history: History = ()) -> list[ToolResult]:
        """Ask once and run the calls. Each result has its tool's `name`; no final answer is written."""
        one_step = replace(self._task, max_steps=1)
        return converse(one_step, _messages(prompt, history)).results

    def prompt(self, prompt: str, history: History = ()) -> str:
        """Return the exact text that the model would read, without generating."""
        return self._task.style.render(_messages(prompt, history), self._task.schemas)


def _messages(prompt: str, history: History) -> list[Message]:
    if isinstance(history, Conversation):
        history = history.messages
    earlier = [Message.model_validate(message) for message in history]
    return [*earlier, Message(role="user", content=prompt)]
