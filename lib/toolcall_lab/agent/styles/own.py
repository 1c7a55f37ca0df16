"""The style of a user's own agent: hand it the conversation, and watch."""

import asyncio
import gc
import inspect
import re
import time
import uuid
import warnings
from collections.abc import Sequence
from concurrent.futures import wait
from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel
from pydantic import SecretStr

from toolcall_lab.agent.own.finding import find_agent, nodes_of, tools_of
from toolcall_lab.agent.own.recorder import Recorder, Stop, recording
from toolcall_lab.agent.styles.base import Limits, Turn
from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.backends.base import Backend, OnText
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.files.env_file import hide_env_file
from toolcall_lab.records import Json, Message, Setup, Step
from toolcall_lab.redaction import hide
from toolcall_lab.threads import in_background


class Own(Chat):
    def __init__(self, setup: Setup, backend: Backend) -> None:
        self._agent = find_agent(setup.model)
        self._is_async = isinstance(self._agent, Pregel) and _is_async_only(self._agent)
        hide_env_file()
        super().__init__(setup, backend)

    def turn(
        self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText, limits: Limits
    ) -> Turn:
        """It is never retried once a tool may have acted."""
        given, began = convert_to_messages(to_wire(self._worded(messages, tools))), time.monotonic()
        if isinstance(getattr(self._agent, "bound", self._agent), BaseChatModel):
            limits = limits._replace(are_expected=lambda steps: True)  # the kit's loop checks the calls that it runs
        recorder = Recorder({"messages": convert_to_openai_messages(given)}, limits)
        try:
            recording.newest = recorder
            finished = wait([outcome := in_background(self._run, given, tools, recorder)], self.backend.timeout).done
        finally:
            recording.newest = None
            recorder.is_stopped = True  # one that is left behind must run no more tools
        if not finished:
            raise Outage(f"Timeout: {self.backend.model} did not finish within {self.backend.timeout:g} s")
        if (error := outcome.exception()) is None:
            if not recorder.held:
                recorder.finish(self._new_messages(outcome.result()), time.monotonic() - began)
        elif isinstance(error, NotImplementedError) and self._may_be_async(recorder):
            self._is_async = True
            return self.turn(messages, tools, options, on_text, limits)
        elif isinstance(error, KeyboardInterrupt):
            raise error
        elif not isinstance(error, Stop | GraphRecursionError):
            # An error may quote a key. LangChain keeps keys in this type, in clients that a graph does not expose.
            hide(*(str(each.get_secret_value()) for each in gc.get_objects() if type(each) is SecretStr))
            raise Outage(f"{self.backend.model} raised {type(error).__name__}: {error}") from error
        steps = self._steps(recorder, has_returned=error is None)
        if not steps:
            raise LabError(f"{self.backend.model} gave no reply. {error or 'It returned no assistant message.'}")
        on_text(steps[-1].answer)
        # A chat model, or a function that stands for one, leaves its calls to the kit.
        is_over = isinstance(self._agent, Pregel) or error is not None or bool(steps[-1].results or steps[-1].held)
        return Turn(steps, is_over)

    def _steps(self, recorder: Recorder, has_returned: bool) -> list[Step]:
        """The recorded steps. The last one says why the agent ended early, if it did."""
        steps, held = recorder.steps(), recorder.held
        if has_returned and not held:
            held = self._why_it_returned_early(recorder, steps)
        if not held:
            return steps
        if held == "approval":
            remedy = "What would follow is not judged. --dry-tools judges the calls alone."
            warnings.warn(f"{self.backend.model} paused for approval, and gets none. {remedy}", stacklevel=2)
        last = steps.pop() if steps else Step(request=recorder.request)
        return [*steps, last.model_copy(update={"held": held})]

    def _why_it_returned_early(self, recorder: Recorder, steps: Sequence[Step]) -> str | None:
        if recorder.is_paused:
            return "approval"
        graph = self._agent
        if not (isinstance(graph, Pregel) and steps and steps[-1].calls):
            return None
        if graph.interrupt_before_nodes or graph.interrupt_after_nodes:
            return "approval"
        return None if steps[-1].results else "no-result"

    def _may_be_async(self, recorder: Recorder) -> bool:
        """A compiled graph does not show that its middleware is async only."""
        return isinstance(self._agent, Pregel) and not (self._is_async or recorder.has_run_tools)

    def _run(self, messages: list[BaseMessage], tools: Sequence[Json], recorder: Recorder) -> Any:
        recording.own.set(recorder)
        var_child_runnable_config.set(None)  # or it would run as a subgraph of the kit's loop, under that one's limits
        agent = self._agent
        if isinstance(agent, Pregel):
            invoke = agent.ainvoke if self._is_async else agent.invoke
            result = invoke({"messages": messages}, {"configurable": {"thread_id": uuid.uuid4().hex}})
        elif isinstance(agent, Runnable):
            binds = tools and hasattr(agent, "bind_tools") and not tools_of(agent)
            result = (agent.bind_tools(list(tools)) if binds else agent).invoke(messages)  # type: ignore[attr-defined]
        else:
            parameters = inspect.signature(agent).parameters
            wants_objects = re.search(r"(Base|Any)Message\b", str(next(iter(parameters.values()), "")))
            offer = {"tools": list(tools)} if "tools" in parameters else {}
            result = agent(messages if wants_objects else convert_to_openai_messages(messages), **offer)
        return asyncio.run_coroutine_threadsafe(result, _loop()).result() if inspect.iscoroutine(result) else result

    def _new_messages(self, result: Any) -> list[BaseMessage]:
        """From text, a message, a list of them or a graph's state: those after the last that the agent was given."""
        result = result.get("messages", result) if isinstance(result, dict) else getattr(result, "messages", result)
        listed = result if isinstance(result, list) else [AIMessage(result) if isinstance(result, str) else result]
        try:
            messages = convert_to_messages(
                each.model_dump(exclude_none=True) | {"content": each.content} if hasattr(each, "role") else each
                for each in listed
            )
        except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError):
            raise LabError(
                f"{self.backend.model} returned {result!r:.100}. It should return text, a message, a list of messages "
                'or {"messages": [...]}.'
            ) from None
        given = [n for n, each in enumerate(messages) if each.type == "human" or _answers_the_kit(each)]
        return messages[max(given, default=-1) + 1 :]


def _answers_the_kit(message: BaseMessage) -> bool:
    """By the ids that `to_wire` makes."""
    return bool(re.fullmatch(r"call\d{5}", getattr(message, "tool_call_id", "")))


def _is_async_only(graph: Pregel) -> bool:
    """As with MCP's tools. Other graphs are run in sync, which some checkpointers and middleware need."""
    return any(getattr(part, "func", True) is None for part in [*nodes_of(graph), *tools_of(graph)])


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all trials: an async client belongs to the loop that it was first used in."""
    in_background((loop := asyncio.new_event_loop()).run_forever)
    return loop
