"""From a `python:` name to the agent, and to the tools that it holds."""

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
    """The names of the user's own agents among these setups."""
    return list(dict.fromkeys(setup.model for setup in setups if setup.model.startswith(OWN)))


def find_agent(model: str) -> Any:
    agent = OWN_OBJECTS[model] if model in OWN_OBJECTS else _in_file(model)
    if isinstance(agent, type) or not (isinstance(agent, Runnable) or callable(agent)):
        remedy = "Call its compile() first." if hasattr(agent, "compile") else "It is a " + type(agent).__name__ + "."
        raise LabError(f"{model} is not a compiled graph, a chat model or a function of messages. {remedy}")
    return agent


def _in_file(model: str) -> Any:
    file, _, name = model.removeprefix(OWN).rpartition(":")
    if not file or not name.isidentifier():
        raise LabError(f"Name your own agent as {OWN}FILE:NAME, such as {OWN}agent.py:graph, not {model!r}.")
    path = Path(file).expanduser()
    if name not in (names := _names(path.resolve(), read_text(path))):
        agents = [each for each, member in names.items() if isinstance(member, Runnable)]
        raise LabError(f"{file} defines no {name}." + f" It has {', '.join(agents)}." * bool(agents))
    return names[name]


@cache
def _names(path: Path, source: str) -> dict[str, Any]:
    """As with an import, a file runs once. `source` makes an edited one run again."""
    return run_python(path)


def nodes_of(agent: Any) -> list[Any]:
    """What each node of a graph runs, those of its subgraphs included."""
    if not isinstance(agent, Pregel):
        return []
    return [each for node in agent.nodes.values() for each in (node.bound, *nodes_of(node.bound))]


def tools_of(agent: Any) -> list[Any]:
    """Those in a graph's ToolNodes, or the schemas that are bound to a chat model."""
    if isinstance(agent, RunnableBinding):
        return list(agent.kwargs.get("tools", []))
    named = {name: tool for node in nodes_of(agent) for name, tool in getattr(node, "tools_by_name", {}).items()}
    return list(named.values())


def own_tool_schemas(setup: Setup) -> dict[str, Json]:
    """By name: those that the user's own agent offers, whatever tools a case has."""
    return {tool.name: schema_of(tool) for tool in as_tools(tools_of(find_agent(setup.model)))} if setup.is_own else {}
