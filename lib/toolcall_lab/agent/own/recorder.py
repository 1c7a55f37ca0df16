"""Watch one turn of a user's own agent through LangChain's callbacks, and stop it before a call that must not run."""

import threading
import time
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_openai_messages
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook
from langgraph.errors import GraphInterrupt
from langgraph.types import Command
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from toolcall_lab.agent.own.decisions import Decision, as_steps
from toolcall_lab.agent.styles.base import Limits
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.records import Json, Step
from toolcall_lab.redaction import redacted


class _ActiveRecorder:
    """Tells LangChain which recorder to call.

    Unlike a config, it also reaches code that passes no config on, or has callbacks of its own.
    """

    def __init__(self) -> None:
        self.in_context: ContextVar[Recorder] = ContextVar("recorder")
        self.newest: Recorder | None = None  # for a thread that the agent starts, which inherits no context

    def get(self) -> "Recorder | None":
        return self.in_context.get(self.newest)


active_recorder = _ActiveRecorder()
register_configure_hook(active_recorder, inheritable=True)  # type: ignore[arg-type]

# A client's other parameters may hold its key.
_RECORDED_PARAMETERS = ("model", "model_name", "tools", "tool_choice", "temperature")


class Stop(BaseException):
    """Ends the turn. It is no Exception, which LangChain or the agent would catch and carry on from."""


class Recorder(BaseCallbackHandler):
    """Collects an agent's decisions. LangChain calls the `on_` methods, from any of the agent's threads."""

    run_inline = True

    def __init__(self, request: Json, limits: Limits) -> None:
        self.request = request  # what the agent was given; it stands in where no request to a model is seen
        self.limits = limits
        self.is_stopped = False
        self.is_paused = False  # by LangGraph's `interrupt`
        self.held: str | None = None  # why the last calls were kept from running
        self._decisions: list[Decision] = []
        self._open_requests: dict[UUID, tuple[Json, float]] = {}  # by run id, each with the time when it began
        self._tool_runs: set[UUID] = set()  # the ids of tools' runs, and of all runs inside those
        self._lock = threading.Lock()  # a graph runs tools at the same time

    @property
    def has_run_tools(self) -> bool:
        return bool(self._tool_runs)

    @property
    def saw_model(self) -> bool:
        """Whether the agent asked a LangChain model."""
        return any(decision.request is not self.request for decision in self._decisions)

    def steps(self) -> list[Step]:
        return as_steps(self._decisions)

    def _raise_if_stopped(self) -> None:
        if self.is_stopped:
            raise Stop

    def _stop_at_step_limit(self) -> None:
        with_calls = [decision for decision in self._decisions if decision.reply.tool_calls]
        if len(with_calls) >= self.limits.steps:
            self.is_stopped = True
        self._raise_if_stopped()

    def _stop_unless_calls_may_run(self) -> None:
        if not self.limits.runs_tools:
            self.held = "no-result"
        elif not self.limits.are_expected(self.steps()):
            self.held = "unexpected"
        if self.held:
            self.is_stopped = True
        self._raise_if_stopped()

    def _enter_run(self, run_id: UUID, parent_run_id: UUID | None = None, **_: Any) -> bool:
        """Note that a run starts, and tell whether it is inside a tool. What a tool does is not the agent's choice."""
        self._raise_if_stopped()
        if parent_run_id in self._tool_runs:
            self._tool_runs.add(run_id)
        return run_id in self._tool_runs

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        self._enter_run(**run)
        if isinstance(inputs, Command):  # the agent's own code answers the interrupt
            self.is_paused = False

    def on_chain_error(self, error: BaseException, **_: Any) -> None:
        if isinstance(error, GraphInterrupt):
            self.is_paused = True

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **run: Any) -> None:
        if chat_ollama.TAG in (run.get("tags") or ()):  # the kit itself is finding out what ChatOllama would send
            return
        is_inside_tool = self._enter_run(**run)
        # Structured output, as a router asks for, looks like a tool call and is none.
        if is_inside_tool or "ls_structured_output_format" in (run.get("options") or {}):
            return
        self._take_results(messages[0])
        self._stop_at_step_limit()
        request = _request_to_record(messages[0], run.get("invocation_params") or {})
        self._open_requests[run["run_id"]] = (request, time.monotonic())

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        if run_id not in self._open_requests:
            return
        request, began = self._open_requests.pop(run_id)
        reply: Any = response.generations[0][0].message  # type: ignore[union-attr]
        with self._lock:
            self._raise_if_stopped()
            self._decisions.append(Decision(reply, request, seconds=round(time.monotonic() - began, 3)))
            # This is the last point that is sure to be seen: the agent may run a call as a plain function.
            if reply.tool_calls:
                self._stop_unless_calls_may_run()

    def on_tool_start(self, serialized: Json, input_str: str, **run: Any) -> None:
        is_inside_tool = self._enter_run(**run)
        if is_inside_tool:
            return
        run_id = run["run_id"]
        self._tool_runs.add(run_id)
        with self._lock:
            self._raise_if_stopped()
            if found := self._find_call(serialized["name"], run.get("tool_call_id")):
                decision, position = found
                decision.started[run_id] = position
                return
            # No model that the kit can see asked for it, so the agent's own code did.
            self._stop_at_step_limit()
            call = {"name": serialized["name"], "args": run.get("inputs") or {"input": input_str}, "id": None}
            self._decisions.append(Decision(AIMessage("", tool_calls=[call]), self.request, started={run_id: 0}))
            self._stop_unless_calls_may_run()

    def _find_call(self, name: str, call_id: str | None) -> tuple[Decision, int] | None:
        """Find the call that a starting tool answers. Where branches run side by side, it may not be the newest."""
        for decision in reversed(self._decisions):
            taken = {*decision.started.values(), *decision.results}
            for position, call in enumerate(decision.reply.tool_calls):
                if call["name"] != name:
                    continue
                if call_id and call_id == call["id"]:  # a second start is a retry, or follows an approval
                    return decision, position
                if not call_id and position not in taken:
                    return decision, position
        return None

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        error = "tool-error" if getattr(output, "status", None) == "error" else None
        if isinstance(output, ToolMessage):
            output = output.content
        if not isinstance(output, str | list | dict):
            output = str(output)
        self._set_result(run_id, output, error)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if isinstance(error, GraphInterrupt):  # the tool itself asks for approval
            return
        kind = "bad-arguments" if isinstance(error, ValidationError) else "tool-error"
        self._set_result(run_id, redacted(f"Error: {type(error).__name__}: {error}"), kind)

    def _set_result(self, run_id: UUID, content: Any, error: str | None) -> None:
        for decision in self._decisions:
            if run_id in decision.started:
                decision.set_result(decision.started[run_id], content, error)

    def _take_results(self, messages: Sequence[BaseMessage]) -> None:
        if self._decisions:
            self._decisions[-1].take_results(messages)

    def finish(self, returned: Sequence[BaseMessage], seconds: float) -> None:
        """Take in the messages that the agent returned. They are all that is known if it used no LangChain model."""
        replies = [message for message in returned if isinstance(message, AIMessage)]
        saw_model = self.saw_model
        if not saw_model and any(reply.tool_calls for reply in replies):
            self._decisions = []
            for message in returned:
                if isinstance(message, AIMessage):
                    self._decisions.append(Decision(message, self.request))
                self._take_results([message])
        else:
            self._take_results(returned)
            if replies:
                self._take_final_reply(replies[-1])
        if self._decisions and not saw_model:
            self._decisions[-1].seconds = round(seconds, 3)

    def _take_final_reply(self, final: AIMessage) -> None:
        """Record the reply that the agent returned, which is what counts, even if the agent edited its model's."""
        if not self._decisions:
            self._decisions.append(Decision(final, self.request))
            return
        last = self._decisions[-1]
        is_same_decision = not last.results and (final.tool_calls or not last.reply.tool_calls)
        if is_same_decision:
            last.reply = last.reply.model_copy(update=final.model_dump(include={"content", "tool_calls"}))
        elif not final.tool_calls:
            self._decisions.append(Decision(final, self.request))


def _request_to_record(messages: list[BaseMessage], parameters: Json) -> Json:
    """Return what a chat model is about to send, as JSON with no key in it."""
    request = {name: parameters[name] for name in _RECORDED_PARAMETERS if parameters.get(name) is not None}
    if parameters.get("_type") == "chat-ollama" and "tools" in request:  # it drops parts of them after this point
        request["tools"] = chat_ollama.request({"input": "", "tools": request["tools"]})["tools"]
    request["messages"] = convert_to_openai_messages(messages)
    return to_jsonable_python(request, fallback=str)
