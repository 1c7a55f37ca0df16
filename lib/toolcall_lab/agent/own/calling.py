"""Call a user's own agent as its kind needs to be called, and read what it returns."""

import asyncio
import inspect
import re
import uuid
from collections.abc import Sequence
from functools import cache
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.pregel import Pregel

from toolcall_lab.agent.own.finding import nodes_of, tools_of
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.threads import in_background

_KIT_CALL_ID = re.compile(r"call\d{5}")  # as the kit numbers the calls in a history that it hands to an agent


def call_agent(agent: Any, messages: list[BaseMessage], tools: Sequence[Json], is_async: bool) -> Any:
    """Give the messages to a graph, a chat model or a function, and wait for it. `is_async` concerns only a graph."""
    var_child_runnable_config.set(None)  # or it would run as a subgraph of the kit's loop, under that one's limits
    if isinstance(agent, Pregel):  # the base class of LangGraph's compiled graphs
        invoke = agent.ainvoke if is_async else agent.invoke
        result = invoke({"messages": messages}, {"configurable": {"thread_id": uuid.uuid4().hex}})
    elif isinstance(agent, Runnable):
        if tools and hasattr(agent, "bind_tools") and not tools_of(agent):
            agent = agent.bind_tools(list(tools))
        result = agent.invoke(messages)
    else:
        result = _call_function(agent, messages, tools)
    if inspect.iscoroutine(result):
        return asyncio.run_coroutine_threadsafe(result, _event_loop()).result()
    return result


def _call_function(function: Any, messages: list[Any], tools: Sequence[Json]) -> Any:
    """Pass OpenAI's dictionaries, unless the first parameter is annotated with LangChain's message types."""
    parameters = inspect.signature(function).parameters
    first_parameter = next(iter(parameters.values()), "")
    if not re.search(r"(Base|Any)Message\b", str(first_parameter)):
        messages = convert_to_openai_messages(messages)
    if "tools" in parameters:
        return function(messages, tools=list(tools))
    return function(messages)


def is_async_only(agent: Any) -> bool:
    """Tell whether this is a graph with a node or a tool that has no sync form, as MCP's tools have none.

    Other graphs are run in sync, which some checkpointers and middleware need.
    """
    return any(getattr(part, "func", True) is None for part in nodes_of(agent) + tools_of(agent))


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """Start the one loop for all conversations, because an async client belongs to the loop that first used it."""
    loop = asyncio.new_event_loop()
    in_background(loop.run_forever)
    return loop


def new_messages(result: Any, agent_name: str) -> list[BaseMessage]:
    """List the messages that the agent added. It may return text, a message, a list of them or a graph's state."""
    if isinstance(result, dict):
        result = result.get("messages", result)
    else:
        result = getattr(result, "messages", result)
    if isinstance(result, str):
        return [AIMessage(result)]

    listed = result if isinstance(result, list) else [result]
    try:
        messages = convert_to_messages(_as_convertible(message) for message in listed)
    except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError):
        raise LabError(
            f"{agent_name} returned {result!r:.100}. It should return text, a message, a list of messages "
            'or {"messages": [...]}.'
        ) from None

    added: list[BaseMessage] = []
    for message in messages:
        added.append(message)
        if message.type == "human" or _KIT_CALL_ID.fullmatch(getattr(message, "tool_call_id", "")):
            added.clear()  # all up to here was given to the agent
    return added


def _as_convertible(message: Any) -> Any:
    """Turn a message object of OpenAI's or Ollama's client into a dictionary. LangChain reads the other forms."""
    if hasattr(message, "role"):
        return message.model_dump(exclude_none=True) | {"content": message.content}
    return message
