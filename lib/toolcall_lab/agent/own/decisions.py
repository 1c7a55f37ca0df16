"""The decisions of a user's own agent, in LangChain's terms, and the steps that the kit stores for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from pydantic_core import to_jsonable_python

from toolcall_lab.parsing.reasoning import apart_from_reasoning
from toolcall_lab.records import Call, Json, Step, ToolResult
from toolcall_lab.tools.results import as_text


@dataclass
class Decision:
    """One reply of the agent's model, and what became of its calls. A call is known by its position in the reply."""

    reply: AIMessage
    request: Json
    seconds: float = 0
    started: dict[UUID, int] = field(default_factory=dict)  # from a tool's run id to the position of its call
    results: dict[int, ToolResult] = field(default_factory=dict)

    def set_result(self, position: int, content: Any, error: Any) -> None:
        name = self.reply.tool_calls[position]["name"]
        self.results[position] = ToolResult(name=name, content=as_text(content), error=error)

    def take_results(self, messages: Sequence[BaseMessage]) -> None:
        """Keep the calls' results as the model reads them. Those that no LangChain tool made show only here."""
        answers = {message.tool_call_id: message for message in messages if isinstance(message, ToolMessage)}
        for position, call in enumerate(self.reply.tool_calls):
            answer = answers.get(call["id"] or "")
            if answer is None:
                continue
            error = None
            if position in self.results:
                error = self.results[position].error
            elif answer.status == "error":  # it failed though no tool ran
                error = "unknown-tool"
            self.set_result(position, answer.content, error)

    def as_step(self) -> Step:
        reply = self.reply
        usage: Json = dict(reply.usage_metadata or {})
        # Ollama, OpenAI and Anthropic each have their own name for it.
        stop_reasons = [reply.response_metadata.get(name) for name in ("done_reason", "finish_reason", "stop_reason")]
        is_cut_off = "length" in stop_reasons or "max_tokens" in stop_reasons
        calls = to_jsonable_python(reply.tool_calls, fallback=str)
        malformed = None
        if unreadable := [call["args"] for call in reply.invalid_tool_calls]:
            malformed = f"The arguments are not a JSON object: {unreadable}"
        return Step(
            request=self.request,
            content=str(reply.text),
            thinking=reply.additional_kwargs.get("reasoning_content") or "",
            calls=tuple(Call(name=call["name"], arguments=call["args"]) for call in calls),
            malformed=malformed,
            results=tuple(self.results[position] for position in sorted(self.results)),
            prompt_tokens=usage.get("input_tokens"),
            reply_tokens=usage.get("output_tokens"),
            stop_reason="length" if is_cut_off else "stop",
            seconds=self.seconds,
        )


def as_steps(decisions: Sequence[Decision]) -> list[Step]:
    """Make a step of each decision. Text that the agent went on from, such as a plan, goes into the next step."""
    steps: list[Step] = []
    for decision in decisions:
        step = apart_from_reasoning(decision.as_step())
        if steps and not steps[-1].calls and not steps[-1].malformed:
            draft = steps.pop()
            earlier = (*draft.earlier, draft.model_copy(update={"earlier": ()}))
            step = step.model_copy(update={"earlier": earlier})
        steps.append(step)
    return steps
