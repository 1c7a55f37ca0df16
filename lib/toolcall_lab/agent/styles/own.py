"""The style of a user's own agent: hand it the conversation, and record what it does."""

import gc
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel
from pydantic import SecretStr

from toolcall_lab.agent.own.calling import call_agent, is_async_only, is_one_reply, new_messages, takes
from toolcall_lab.agent.own.finding import as_given, find_agent
from toolcall_lab.agent.own.recorder import Recorder, Stop, active_recorder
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
    """Runs a user's graph, chat model or function. It may take several steps in one turn, and run its own tools."""

    def __init__(self, setup: Setup, backend: Backend) -> None:
        self._agent = find_agent(setup)
        self._is_graph = isinstance(self._agent, Pregel)
        self._is_async = is_async_only(self._agent)
        takes_context = self._is_graph or takes(self._agent, "context") or takes(as_given(setup.model), "context")
        if setup.context is not None and not takes_context:
            raise LabError(f"{setup.model} takes no context. A graph does, and a function with a `context` parameter.")
        hide_env_file()
        super().__init__(setup, backend)

    def turn(
        self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText, limits: Limits
    ) -> Turn:
        """Run the agent once. An error is not retried, since a tool may already have acted."""
        given = convert_to_messages(to_wire(self._with_instructions(messages, tools)))
        if isinstance(getattr(self._agent, "bound", self._agent), BaseChatModel):
            limits = limits._replace(are_expected=lambda steps: True)  # the kit's loop checks the calls that it runs
        recorder = Recorder({"messages": convert_to_openai_messages(given)}, limits)
        began = time.monotonic()
        outcome = self._run_with_timeout(given, tools, recorder)
        error = outcome.exception()

        # A compiled graph does not show that its middleware is async only, until it is run.
        may_be_async = self._is_graph and not self._is_async and not recorder.has_run_tools
        if isinstance(error, NotImplementedError) and may_be_async:
            self._is_async = True
            return self.turn(messages, tools, options, on_text, limits)
        if error is not None:
            self._raise_unless_stopped(error)
        elif not recorder.held:
            recorder.finish(new_messages(outcome.result(), given, self.backend.model), time.monotonic() - began)

        steps = self._recorded_steps(recorder, has_returned=error is None)
        if not steps:
            raise LabError(f"{self.backend.model} gave no reply. {error or 'It returned no assistant message.'}")
        if error is None and not recorder.saw_model and self._may_hide_calls(outcome.result(), steps):
            steps = [step.model_copy(update={"is_opaque": True}) for step in steps]
        last = steps[-1]
        on_text(last.answer)
        # A chat model, or a function that stands for one, leaves its calls to the kit.
        is_over = self._is_graph or error is not None or bool(last.results or last.held)
        return Turn(steps, is_over)

    def _may_hide_calls(self, result: Any, steps: Sequence[Step]) -> bool:
        """Say whether an agent that asked no LangChain model may have run tools that the kit did not see."""
        if any(step.calls or step.held for step in steps) or takes(self._agent, "tools"):
            return False
        return self._is_graph or is_one_reply(result)

    def _run_with_timeout(self, messages: list[BaseMessage], tools: Sequence[Json], recorder: Recorder) -> Future[Any]:
        """Run the agent under the recorder, and return its outcome. One that takes too long is abandoned."""

        def run() -> Any:
            active_recorder.in_context.set(recorder)
            return call_agent(self._agent, messages, tools, self._is_async, self.setup.context)

        active_recorder.newest = recorder
        try:
            outcome = in_background(run)
            if not wait([outcome], self.backend.timeout).done:
                raise Outage(f"Timeout: {self.backend.model} did not finish within {self.backend.timeout:g} s")
            return outcome
        finally:
            active_recorder.newest = None
            recorder.is_stopped = True  # an abandoned agent must run no more tools

    def _raise_unless_stopped(self, error: BaseException) -> None:
        """Report the agent's error as an outage, which is never scored, unless it only reached a limit."""
        if isinstance(error, Stop | GraphRecursionError):
            return
        if isinstance(error, KeyboardInterrupt):
            raise error
        # An error may quote a key. LangChain keeps keys in this type, in clients that a graph does not expose.
        keys = [str(each.get_secret_value()) for each in gc.get_objects() if type(each) is SecretStr]
        hide(*keys)
        raise Outage(f"{self.backend.model} raised {type(error).__name__}: {error}") from error

    def _recorded_steps(self, recorder: Recorder, has_returned: bool) -> list[Step]:
        """List the agent's steps. If it ended early, `held` in the last one says why."""
        steps = recorder.steps()
        held = recorder.held
        if has_returned and not held:
            held = self._why_it_returned_early(recorder, steps)
        if not held:
            return steps
        if held == "approval":
            warnings.warn(
                f"{self.backend.model} paused for approval, and gets none. "
                "What would follow is not judged. --dry-tools judges the calls alone.",
                stacklevel=2,
            )
        last = steps.pop() if steps else Step(request=recorder.request)
        return [*steps, last.model_copy(update={"held": held})]

    def _why_it_returned_early(self, recorder: Recorder, steps: Sequence[Step]) -> str | None:
        """Say whether the agent waits for approval, or is a graph that left its last calls unanswered."""
        if recorder.is_paused:
            return "approval"
        if not (self._is_graph and steps and steps[-1].calls):
            return None
        if self._agent.interrupt_before_nodes or self._agent.interrupt_after_nodes:
            return "approval"
        if not steps[-1].results:
            return "no-result"
        return None
