"""Find a user's own agent from its `python:` name, and the tools that it holds."""

from collections.abc import Iterable
from typing import Any

from langchain_core.runnables import Runnable, RunnableBinding
from langgraph.pregel import Pregel

from toolcall_lab.agent.own.factories import is_factory, made_by
from toolcall_lab.errors import LabError
from toolcall_lab.records import OWN, OWN_OBJECTS, Json, Setup
from toolcall_lab.tools.making import as_tools, schema_of
from toolcall_lab.tools.python_files import named_in_file


def own_agents(setups: Iterable[Setup]) -> list[str]:
    """List the names of the user's own agents among these setups' models, each once."""
    return list(dict.fromkeys(setup.model for setup in setups if setup.model.startswith(OWN)))


def find_agent(setup: Setup) -> Any:
    """Return the graph, chat model or function that was given as an object, or is named as python:FILE:NAME.

    In place of a factory, return what it makes.
    """
    model = setup.model
    agent = as_given(model)
    if is_factory(agent):
        agent = made_by(agent, setup.context, model)
    if isinstance(agent, Runnable) or (callable(agent) and not isinstance(agent, type)):
        return agent
    hint = "Call its compile() first." if hasattr(agent, "compile") else f"It is a {type(agent).__name__}."
    raise LabError(f"{model} is not a compiled graph, a chat model or a function of messages. {hint}")


def as_given(model: str) -> Any:
    """Return the object that a `python:` name stands for, which may be a factory."""
    if model in OWN_OBJECTS:
        return OWN_OBJECTS[model]
    return named_in_file(model.removeprefix(OWN), example=f"{OWN}agent.py:graph")


def nodes_of(agent: Any) -> list[Any]:
    """List what each node of a graph runs, those of its subgraphs included. Any other agent has none."""
    nodes = []
    if isinstance(agent, Pregel):  # the base class of LangGraph's compiled graphs
        for node in agent.nodes.values():
            nodes += [node.bound, *nodes_of(node.bound)]
    return nodes


def tools_of(agent: Any) -> list[Any]:
    """List the tools in a graph's ToolNodes, or the schemas that are bound to a chat model."""
    if isinstance(agent, RunnableBinding):
        return list(agent.kwargs.get("tools", []))
    tools: Json = {}
    for node in nodes_of(agent):
        tools.update(getattr(node, "tools_by_name", {}))
    return list(tools.values())


def own_tool_schemas(setup: Setup) -> dict[str, Json]:
    """Return by name the schemas of the tools that a user's own agent holds. Any other model holds none."""
    if not own_agents([setup]):
        return {}
    tools = as_tools(tools_of(find_agent(setup)))
    return {tool.name: schema_of(tool) for tool in tools}
