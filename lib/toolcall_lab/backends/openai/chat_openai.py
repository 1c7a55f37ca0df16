"""Finds out what LangChain's ChatOpenAI would send, so that the kit sends what a user's agent does."""

from contextvars import Context

import httpx

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json


class _Captured(BaseException):
    """This carries a request out of the OpenAI SDK, which would take an Exception for a broken connection."""


def request(settings: Json, messages: list[Json], arguments: Json) -> httpx.Request:
    """Returns the request that `ChatOpenAI(**settings).stream(messages, **arguments)` makes, without sending it."""
    from langchain_openai import ChatOpenAI  # takes a second to import, and runs on local models never need it

    def capture(sent: httpx.Request) -> httpx.Response:
        raise _Captured(sent)

    chat = ChatOpenAI(http_client=httpx.Client(transport=httpx.MockTransport(capture)), **settings)
    try:
        # An empty context keeps this out of the callbacks and traces of the graph that is running.
        Context().run(list, chat.stream(messages, **arguments))
    except _Captured as captured:
        return captured.args[0]
    raise LabError("ChatOpenAI made no request.")
