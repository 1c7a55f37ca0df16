"""Turn what LangChain's callbacks show of one turn of an agent into steps."""

import threading
import time
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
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

from toolcall_lab.agent.styles.base import Limits
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.parsing.reasoning import apart_from_reasoning
from toolcall_lab.records import Call, Json, Step, ToolResult
from toolcall_lab.redaction import redacted
from toolcall_lab.tools.execution import as_text


class _Recording:
    """Where LangChain finds the recorder. Unlike a config, it reaches code that passes none on, or has callbacks."""

    def __init__(self) -> None:
        self.own: ContextVar[Recorder] = ContextVar("recording")
        self.newest: Recorder | None = None  # for a thread that the agent starts, which inherits no context

    def get(self) -> "Recorder | None":
        return self.own.get(self.newest)


register_configure_hook(recording := _Recording(), inheritable=True)  # type: ignore[arg-type]

# A client's other parameters may hold its key.
_KEPT = ("model", "model_name", "tools", "tool_choice", "temperature")


class Stop(BaseException):
    """Ends the turn. It is no Exception, which LangChain or the agent would catch and carry on from."""


@dataclass
class _Decision:
    reply: AIMessage
    request: Json
    seconds: float = 0
    running: dict[UUID, int] = field(default_factory=dict)  # the position of each tool's call
    results: dict[int, ToolResult] = field(default_factory=dict)


class Recorder(BaseCallbackHandler):
    run_inline = True

    def __init__(self, request: Json, limits: Limits) -> None:
        self.request, self.limits = request, limits
        self.is_stopped = False
        self.is_paused = False  # by an `interrupt`
        self.held: str | None = None  # why the last calls were kept from running
        self._decisions: list[_Decision] = []
        self._asked: dict[UUID, tuple[Json, float]] = {}
        self._in_tools: set[UUID] = set()  # what a tool does inside is no decision of the agent's
        self._lock = threading.Lock()  # a graph runs tools at the same time

    @property
    def has_run_tools(self) -> bool:
        return bool(self._in_tools)

    def _stop_if(self, condition: bool) -> None:
        self.is_stopped |= condition
        if self.is_stopped:
            raise Stop

    def _stop_at_limit(self) -> None:
        self._stop_if(sum(bool(decision.reply.tool_calls) for decision in self._decisions) >= self.limits.steps)

    def _stop_unless_calls_may_run(self) -> None:
        if not self.limits.runs_tools:
            self.held = "no-result"
        elif not self.limits.are_expected(self.steps()):
            self.held = "unexpected"
        self._stop_if(self.held is not None)

    def _is_inner(self, run_id: UUID, parent_run_id: UUID | None = None, **_: Any) -> bool:
        self._stop_if(False)
        if parent_run_id in self._in_tools:
            self._in_tools.add(run_id)
        return run_id in self._in_tools

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        self._is_inner(**run)
        if isinstance(inputs, Command):  # the agent's own code answers the interrupt
            self.is_paused = False

    def on_chain_error(self, error: BaseException, **_: Any) -> None:
        self.is_paused |= isinstance(error, GraphInterrupt)

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **run: Any) -> None:
        if chat_ollama.TAG in (run.get("tags") or ()):
            return
        # Structured output, as a router asks for, looks like a tool call and is none.
        if self._is_inner(**run) or "ls_structured_output_format" in (run.get("options") or {}):
            return
        self._take_results(messages[0])
        self._stop_at_limit()
        given = run.get("invocation_params") or {}
        request = {name: given[name] for name in _KEPT if given.get(name) is not None}
        if given.get("_type") == "chat-ollama" and "tools" in request:  # it drops parts of them after this point
            request["tools"] = chat_ollama.request({"input": "", "tools": request["tools"]})["tools"]
        request["messages"] = convert_to_openai_messages(messages[0])
        self._asked[run["run_id"]] = to_jsonable_python(request, fallback=str), time.monotonic()

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        if run_id not in self._asked:
            return
        request, began = self._asked.pop(run_id)
        reply: Any = response.generations[0][0].message  # type: ignore[union-attr]
        with self._lock:
            self._stop_if(False)
            self._decisions.append(_Decision(reply, request, round(time.monotonic() - began, 3)))
            # This is the last point that is sure to be seen: the agent may run a call as a plain function.
            if reply.tool_calls:
                self._stop_unless_calls_may_run()

    def on_tool_start(self, serialized: Json, input_str: str, **run: Any) -> None:
        if self._is_inner(**run):
            return
        self._in_tools.add(run["run_id"])
        with self._lock:
            self._stop_if(False)
            if asked := self._call_behind(serialized["name"], run.get("tool_call_id")):
                decision, position = asked
                decision.running[run["run_id"]] = position
                return
            # No model that the kit can see asked for it, so the agent's own code did.
            self._stop_at_limit()
            call = {"name": serialized["name"], "args": run.get("inputs") or {"input": input_str}, "id": None}
            self._decisions.append(
                _Decision(AIMessage("", tool_calls=[call]), self.request, running={run["run_id"]: 0})
            )
            self._stop_unless_calls_may_run()

    def _call_behind(self, name: str, call_id: str | None) -> tuple[_Decision, int] | None:
        """The call that a starting tool answers. Where branches run at the same time, it may not be the newest."""
        for decision in reversed(self._decisions):
            for position, call in enumerate(decision.reply.tool_calls):
                if call["name"] != name:
                    continue
                if call_id and call_id == call["id"]:  # a second start is a retry, or follows an approval
                    return decision, position
                if not call_id and position not in {*decision.running.values(), *decision.results}:
                    return decision, position
        return None

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        failed = getattr(output, "status", None) == "error"
        content = output.content if isinstance(output, ToolMessage) else output
        self._ran(run_id, content if isinstance(content, str | list | dict) else str(content), "tool-error" * failed)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if isinstance(error, GraphInterrupt):  # the tool itself asks for approval
            return
        kind = "bad-arguments" if isinstance(error, ValidationError) else "tool-error"
        self._ran(run_id, redacted(f"Error: {type(error).__name__}: {error}"), kind)

    def _ran(self, run_id: UUID, content: Any, error: Any) -> None:
        for decision in self._decisions:
            if (position := decision.running.get(run_id)) is not None:
                name = decision.reply.tool_calls[position]["name"]
                decision.results[position] = ToolResult(name=name, content=as_text(content), error=error or None)

    def _take_results(self, messages: Sequence[BaseMessage]) -> None:
        """The last calls' results as the model reads them. Those that no LangChain tool made show only here."""
        answers = {message.tool_call_id: message for message in messages if isinstance(message, ToolMessage)}
        for last in self._decisions[-1:]:
            for position, call in enumerate(last.reply.tool_calls):
                if answer := answers.get(call["id"] or ""):
                    seen = last.results.get(position)
                    error: Any = seen.error if seen else "unknown-tool" if answer.status == "error" else None
                    last.results[position] = ToolResult(name=call["name"], content=as_text(answer.content), error=error)

    def finish(self, returned: Sequence[BaseMessage], seconds: float) -> None:
        """Take in the messages that the agent returned: all that is known if it used no LangChain model."""
        replies = [message for message in returned if isinstance(message, AIMessage)]
        saw_model = any(decision.request is not self.request for decision in self._decisions)
        if not saw_model and any(reply.tool_calls for reply in replies):
            self._decisions = []
            for message in returned:
                self._decisions += [_Decision(message, self.request)] if isinstance(message, AIMessage) else []
                self._take_results([message])
        else:
            self._take_results(returned)
            last = self._decisions[-1] if self._decisions else None
            if replies and last and not last.results and (replies[-1].tool_calls or not last.reply.tool_calls):
                # What counts is the reply after any editing by the agent.
                last.reply = last.reply.model_copy(update=replies[-1].model_dump(include={"content", "tool_calls"}))
            elif replies and (not last or not replies[-1].tool_calls):
                self._decisions.append(_Decision(replies[-1], self.request))
        if self._decisions and not saw_model:
            self._decisions[-1].seconds = round(seconds, 3)

    def steps(self) -> list[Step]:
        """Text that the agent went on from, such as a plan or a draft, belongs to the next step."""
        steps: list[Step] = []
        for step in map(apart_from_reasoning, map(_step, self._decisions)):
            if steps and not (steps[-1].calls or steps[-1].malformed):
                draft = steps.pop()
                step = step.model_copy(update={"earlier": (*draft.earlier, draft.model_copy(update={"earlier": ()}))})
            steps.append(step)
        return steps


def _step(decision: _Decision) -> Step:
    reply, usage = decision.reply, dict(decision.reply.usage_metadata or {})
    stopped = [reply.response_metadata.get(name) for name in ("done_reason", "finish_reason", "stop_reason")]
    unread = [call["args"] for call in reply.invalid_tool_calls]
    calls = to_jsonable_python(reply.tool_calls, fallback=str)
    return Step(
        request=decision.request,
        content=str(reply.text),
        thinking=reply.additional_kwargs.get("reasoning_content") or "",
        calls=tuple(Call(name=call["name"], arguments=call["args"]) for call in calls),
        malformed=f"The arguments are not a JSON object: {unread}" if unread else None,
        results=tuple(result for _, result in sorted(decision.results.items())),
        prompt_tokens=usage.get("input_tokens"),  # type: ignore[arg-type]
        reply_tokens=usage.get("output_tokens"),  # type: ignore[arg-type]
        stop_reason="length" if "length" in stopped or "max_tokens" in stopped else "stop",
        seconds=decision.seconds,
    )
