"""This back end stands for a user's own agent, which has no server that the kit can see. agent/own/ runs it."""

from collections.abc import Sequence

from toolcall_lab.backends.base import Backend, Description, OnText
from toolcall_lab.errors import LabError
from toolcall_lab.records import OWN, Json, Message, Step


class PythonBackend(Backend):
    """It has no abilities and takes no options, which is how other code knows to leave the agent alone."""

    prefix = OWN
    title = "your own agent"
    abilities = frozenset()
    option_types: Json = {}

    def check(self, options: Json) -> None:
        if options:
            raise LabError(f"{self.model} takes no options from the kit. Set {', '.join(options)} in its own code.")

    def describe(self) -> Description:
        return Description(self.model, weights=self.model, server="python")

    def default_options(self) -> Json:
        return {}

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        self._cannot("be asked directly")


BACKEND = PythonBackend
