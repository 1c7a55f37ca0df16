"""Measure how local models call tools, and find out why they go wrong. docs/library.md is the reference."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that a parser or `--help` does not wait for pandas and LangGraph.
_PUBLIC = {
    "analysis.compare": ["compare"],
    "analysis.export": ["readable", "save"],
    "analysis.figures": ["plot_classic", "plot_effects", "plot_fix", "plot_probe", "plot_scores", "plot_tradeoff"],
    "analysis.rates": ["classic_scores", "failures", "probe_against_sampling", "summary"],
    "analysis.views": ["diff", "show_prompt", "transcript"],
    "batch": ["run_batch"],
    "calling.agent": ["Agent"],
    "calling.demo_tools": ["demo_tools"],
    "calling.loop": ["Conversation"],
    "calling.parsers": ["parse_calls"],
    "calling.react_tools": ["ReactTools"],
    "calling.tools": ["collect_tools", "make_tool", "schema_of", "tool"],
    "errors": ["LabError", "Outage"],
    "prompting.go_source": ["repair_template"],
    "prompting.library": ["template", "wording"],
    "prompting.lint": ["lint"],
    "prompting.parity": ["compare_with_hugging_face"],
    "records": ["Call", "Case", "Message", "Setup", "Step", "Template", "ToolResult", "Trial", "Wording"],
    "repair.card": ["Fix"],
    "repair.diagnosis": ["diagnose"],
    "repair.fixing": ["fix"],
    "repair.page": ["Diagnosis"],
    "serving.models": ["DEFAULT_MODEL", "SMALL_MODEL"],
    "study": ["Study"],
    "trials.bfcl": ["BFCL_CREDIT"],
    "trials.frames": ["load", "probe", "run"],
    "trials.suites": ["Suite", "suite"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
