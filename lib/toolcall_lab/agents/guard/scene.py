"""The conversation so far and the tools on offer, as one step of the guard sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from toolcall_lab.agents.guard.dates import date_in, spelled_out
from toolcall_lab.agents.guard.parts import Json, Messages


@dataclass
class Scene:
    given: Messages
    tools: Sequence[Json]

    @cached_property
    def offered(self) -> dict[str, Json]:
        return {tool["function"]["name"]: tool["function"] for tool in self.tools}

    @cached_property
    def messages(self) -> Messages:
        """With the user's days spelled out, where the system prompt or the last call gives one to count from."""
        today = date_in(" ".join(each["content"] for each in self.given if each["role"] == "system"))
        messages, last_call = [], ""
        for each in self.given:
            last_call = str(each.get("calls") or last_call)
            is_users = each["role"] == "user"
            messages.append(each | {"content": spelled_out(each["content"], today, last_call)} if is_users else each)
        return messages

    @cached_property
    def turn(self) -> Messages:
        """From the user's last message on."""
        return self.messages[max((n for n, each in enumerate(self.given) if each["role"] == "user"), default=0) :]

    @property
    def request(self) -> str:
        return self.turn[0]["content"]

    @property
    def is_after_result(self) -> bool:
        return self.given[-1]["role"] == "tool"

    @property
    def results(self) -> list[str]:
        """Of the last step, if nothing has been said since."""
        return [each["content"] for each in takewhile(lambda each: each["role"] == "tool", self.given[::-1])][::-1]

    def said(self, *roles: str) -> str:
        return "\n".join(each["content"] for each in self.messages if each["role"] in roles)


def calls_in(messages: Messages) -> list[Json]:
    return [{"name": call["name"], "arguments": call["arguments"]} for m in messages for call in m.get("calls", ())]
