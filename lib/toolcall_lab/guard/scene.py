"""The conversation so far and the tools on offer, as one step of the guard sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from toolcall_lab.guard.parts import Json, Messages


@dataclass
class Scene:
    given: Messages
    tools: Sequence[Json]

    @cached_property
    def offered(self) -> dict[str, Json]:
        return {tool["function"]["name"]: tool["function"] for tool in self.tools}

    @cached_property
    def turn(self) -> Messages:
        """From the user's last message on."""
        return self.given[max((n for n, each in enumerate(self.given) if each["role"] == "user"), default=0) :]

    @property
    def request(self) -> str:
        return self.turn[0]["content"]

    @property
    def is_after_result(self) -> bool:
        return self.given[-1]["role"] == "tool"

    def said(self, *roles: str) -> str:
        return "\n".join(each["content"] for each in self.given if each["role"] in roles)


def calls_in(messages: Messages) -> list[Json]:
    return [{"name": call["name"], "arguments": call["arguments"]} for m in messages for call in m.get("calls", ())]
