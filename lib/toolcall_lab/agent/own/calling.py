"""Call a user's own agent as its kind needs to be called, and read what it returns."""

import inspect
import re
import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages, convert_to_openai_messages
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.pregel import Pregel

from toolcall_lab.agent.own.factories import is_async_product
from toolcall_lab.agent.own.finding import nodes_of, tools_of
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.threads import on_shared_loop


def call_agent(agent: Any, messages: list[BaseMessage], tools: Sequence[Json], is_async: bool, context: Any) -> Any:
    """Give the messages to a graph, a chat model or a function, and wait for it. `is_async` concerns only a graph."""
    var_child_runnable_config.set(None)  # or it would run as a subgraph of the kit's loop, under that one's limits
    if isinstance(agent, Pregel):  # the base class of LangGraph's compiled graphs
        invoke = agent.ainvoke if is_async else agent.invoke
        result = invoke({"messages": messages}, {"configurable": {"thread_id": uuid.uuid4().hex}}, context=context)
    elif isinstance(agent, Runnable):
        if tools and hasattr(agent, "bind_tools") and not tools_of(agent):
            agent = agent.bind_tools(list(tools))
        result = agent.invoke(messages)
    else:
        result = _call_function(agent, messages, tools, context)
    if inspect.iscoroutine(result):
        return on_shared_loop(result).result()
    return result


def _call_function(function: Any, messages: list[Any], tools: Sequence[Json], context: Any) -> Any:
    """Pass OpenAI's dictionaries, unless the first parameter is annotated with LangChain's message types."""
    parameters = inspect.signature(function).parameters
    first_parameter = next(iter(parameters.values()), "")
    if not re.search(r"(Base|Any)Message\b", str(first_parameter)):
        messages = convert_to_openai_messages(messages)
    optional = {}
    if "tools" in parameters:
        optional["tools"] = list(tools)
    if context is not None and "context" in parameters:
        optional["context"] = context
    return function(messages, **optional)


def takes(agent: Any, parameter: str) -> bool:
    """Tell whether the agent is a function with a parameter of this name."""
    return not isinstance(agent, Runnable) and parameter in inspect.signature(agent).parameters


def is_async_only(agent: Any) -> bool:
    """Tell whether this is a graph with a node or a tool that has no sync form, as MCP's tools have none.

    Other graphs are run in sync, which some checkpointers and middleware need.
    """
    if is_async_product(agent):
        return True
    return any(getattr(part, "func", True) is None for part in nodes_of(agent) + tools_of(agent))


def is_one_reply(result: Any) -> bool:
    """Tell whether the agent returned only a text or a message, and not a list of all that happened."""
    if isinstance(result, dict):
        return "messages" not in result
    return not isinstance(result, list) and not hasattr(result, "messages")


def new_messages(result: Any, given: Sequence[BaseMessage], agent_name: str) -> list[BaseMessage]:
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

    given_ids = {message.tool_call_id for message in given if isinstance(message, ToolMessage)}
    added: list[BaseMessage] = []
    for message in messages:
        added.append(message)
        if message.type == "human" or getattr(message, "tool_call_id", None) in given_ids:
            added.clear()  # all up to here was given to the agent
    return added


def _as_convertible(message: Any) -> Any:
    """Turn a message object of OpenAI's or Ollama's client into a dictionary. LangChain reads the other forms."""
    if hasattr(message, "role"):
        return message.model_dump(exclude_none=True) | {"content": message.content}
    return message
