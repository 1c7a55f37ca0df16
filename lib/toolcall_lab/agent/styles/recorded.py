"""The style of a recorded request, which is sent as its own client sent it."""

from collections.abc import Sequence

from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.backends.base import Backend, OnText
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.parsing.reasoning import apart_from_reasoning
from toolcall_lab.records import Json, Message, Setup, Step


class Recorded(Chat):
    """Sends the request's own fields, tools and messages. Only what the setup states is changed."""

    def __init__(self, setup: Setup, backend: Backend) -> None:
        assert setup.request
        self.request = setup.request
        self.protocol = BY_PATH[setup.request.path]
        super().__init__(setup, backend)
        if not (setup.template or setup.wording):
            self.backend = backend  # and not a copy whose template has a fixed date

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        body = self.protocol.with_options(self.request.fields, self._changed(options))
        body |= {"model": self.backend.describe().name, "messages": self._as_sent(messages, tools)}
        send = self.backend.send_and_inspect if self.request.is_inspected else self.backend.send
        return apart_from_reasoning(send(body, on_text))

    def _changed(self, options: Json) -> Json:
        """Keep the options that are not simply the request's own or the server's defaults."""
        changed = {name: value for name, value in options.items() if value != self.stack.options.get(name)}
        if not self.request.is_inspected:
            changed.pop("seed", None)
        stated = {name: options[name] for name in self.setup.options if name in options}
        if self.prompter.stops:  # which another template brings
            stated["stop"] = options["stop"]
        return changed | stated

    def _as_sent(self, messages: Sequence[Message], tools: Sequence[Json]) -> list[Json]:
        """List the recorded messages as they were, and the others in the same protocol."""
        turns = self._with_instructions(messages, tools)
        listed = []
        for turn, converted in zip(turns, to_wire(turns), strict=True):
            if turn.sent is None:
                listed.append(self.protocol.as_sent(converted))
            else:
                listed.append(turn.sent | self.protocol.as_sent(turn.reasoning))
        return listed

    def _options_in_force(self, backend: Backend) -> Json:
        options = super()._options_in_force(backend)
        if "num_predict" not in self.setup.options:
            del options["num_predict"]  # the kit's own cap, which is not sent
        for name, value in self.protocol.options_in(self.request.fields).items():
            is_replaced = name in self.setup.options or (name == "stop" and self.prompter.stops)
            if not is_replaced:
                options[name] = value
        return options
