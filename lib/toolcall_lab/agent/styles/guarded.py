"""The guard as a style. It is put around the chat or the raw style, which then sends the guard's requests."""

from collections.abc import Sequence

from toolcall_lab import guard
from toolcall_lab.agent.styles.base import Style
from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.agent.styles.raw import Raw
from toolcall_lab.backends.base import Ability, Backend, OnText
from toolcall_lab.errors import LabError
from toolcall_lab.guard.check import built_in_weights
from toolcall_lab.guard.decision import decide
from toolcall_lab.guard.drafting import with_help
from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import DEFAULT, settings_of
from toolcall_lab.records import Json, Message, Setup, Step, digest

_GUARDABLE: dict[str, type[Style]] = {"chat": Chat, "raw": Raw}


class Guarded(Style):
    """Asks a model through the guard, which may send several requests for one step."""

    @classmethod
    def check(cls, setup: Setup, backend: Backend) -> None:
        if Ability.CHAT not in backend.abilities:
            raise LabError(
                f"The kit cannot put a guard inside {setup.model}. Point it at `toolcall-lab proxy --guard`."
            )
        if setup.agent not in _GUARDABLE:
            raise LabError(f"The guard replaces the {setup.agent} style's own decision. Leave out one of the two.")
        settings_of(setup.guard or DEFAULT)
        _GUARDABLE[setup.agent].check(setup, backend)

    def __init__(self, setup: Setup, unguarded: Chat) -> None:
        self.setup = setup
        self.unguarded = unguarded
        self.prompter = unguarded.prompter
        self.backend = unguarded.backend
        self.settings = settings_of(setup.guard or DEFAULT, setup.model)
        guard_digest = digest([guard.REVISION, self.settings.as_json(), built_in_weights()])
        self.stack = unguarded.stack.model_copy(update={"guard_digest": guard_digest})

    def confirm(self) -> None:
        self.unguarded.confirm()

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        turns = self._with_instructions(messages, tools)
        request = Request(turns, tools, options.get("tool_choice"), has_reply_format=bool(options.get("format")))
        if not tools or "top_logprobs" in options:  # a probe reads the first token of the draft
            return self.unguarded.ask_as_is(self._helped(request).messages, tools, options, on_text)
        step = decide(request, lambda each: self._send(each, options), self.settings)
        on_text(step.content)
        return step

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        request = self._helped(Request(self._with_instructions(messages, tools), tools))
        return self.unguarded.render_as_is(request.messages, request.tools)

    def _helped(self, request: Request) -> Request:
        return with_help(request, self.settings) if request.tools else request

    def _send(self, request: Request, options: Json) -> Step:
        """Send one of the guard's requests, with as much of what it asks for as this server can do."""
        options = dict(options)
        if request.tool_choice and "tool_choice" in self.backend.option_types:
            options["tool_choice"] = request.tool_choice
        if request.reply_schema and Ability.CONSTRAIN in self.backend.abilities:
            options["format"] = request.reply_schema
        if request.wants_logprobs:
            options |= self.backend.options_for_logprobs()
        return self.unguarded.ask_as_is(request.messages, request.tools, options, lambda text: None)
