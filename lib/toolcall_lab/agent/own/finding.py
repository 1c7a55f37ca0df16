"""Find a user's own agent from its `python:` name, and the tools that it holds."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable, RunnableBinding
from langgraph.pregel import Pregel

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.records import OWN, OWN_OBJECTS, Json, Setup
from toolcall_lab.tools.making import as_tools, schema_of
from toolcall_lab.tools.python_files import run_python


def own_agents(setups: Iterable[Setup]) -> list[str]:
    """List the names of the user's own agents among these setups' models, each once."""
    return list(dict.fromkeys(setup.model for setup in setups if setup.model.startswith(OWN)))


def find_agent(model: str) -> Any:
    """Return the graph, chat model or function that was given as an object, or is named as python:FILE:NAME."""
    agent = OWN_OBJECTS[model] if model in OWN_OBJECTS else _agent_in_file(model)
    if isinstance(agent, Runnable) or (callable(agent) and not isinstance(agent, type)):
        return agent
    hint = "Call its compile() first." if hasattr(agent, "compile") else f"It is a {type(agent).__name__}."
    raise LabError(f"{model} is not a compiled graph, a chat model or a function of messages. {hint}")


def _agent_in_file(model: str) -> Any:
    file, _, name = model.removeprefix(OWN).rpartition(":")
    if not file or not name.isidentifier():
        raise LabError(f"Name your own agent as {OWN}FILE:NAME, such as {OWN}agent.py:graph, not {model!r}.")
    path = Path(file).expanduser()
    names = _names_in_file(path.resolve(), read_text(path))
    if name in names:
        return names[name]
    message = f"{file} defines no {name}."
    if agents := [each for each, member in names.items() if isinstance(member, Runnable)]:
        message += f" It has {', '.join(agents)}."
    raise LabError(message)


@cache
def _names_in_file(path: Path, source: str) -> dict[str, Any]:
    """Run a file once, as an import would. `source` is part of the cache's key, so an edited file runs again."""
    return run_python(path)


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
    tools = as_tools(tools_of(find_agent(setup.model)))
    return {tool.name: schema_of(tool) for tool in tools}
