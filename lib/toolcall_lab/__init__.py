"""Measure how local models call tools, and find out why they go wrong. docs/library.md is the reference."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that a parser or `--help` does not wait for pandas and LangGraph.
_PUBLIC = {
    "analysis.compare": ["compare"],
    "analysis.export": ["readable", "save"],
    "analysis.figures": [
        "plot_classic",
        "plot_effects",
        "plot_fix",
        "plot_guard",
        "plot_probe",
        "plot_roc",
        "plot_scores",
        "plot_tradeoff",
    ],
    "analysis.plan_figures": ["plot_curve", "plot_factors"],
    "analysis.rates": ["by_kind", "classic_scores", "failures", "probe_against_sampling", "stages", "summary"],
    "analysis.separation": ["separation"],
    "analysis.thresholds": ["by_threshold", "plot_thresholds"],
    "analysis.views": ["diff", "show_prompt", "transcript"],
    "agents.agent": ["Agent"],
    "agents.loop": ["Conversation"],
    "agents.react_tools": ["ReactTools"],
    "agents.tools": ["collect_tools", "make_tool", "schema_of", "tool"],
    "api": ["load", "probe", "run"],
    "backends": ["DEFAULT_MODEL", "SMALL_MODEL"],
    "errors": ["LabError", "Outage"],
    "extras.batch": ["run_batch"],
    "extras.bfcl": ["BFCL_CREDIT"],
    "extras.demo_tools": ["demo_tools"],
    "extras.diagnose.diagnosis": ["Diagnosis"],
    "extras.diagnose.request": ["diagnose"],
    "extras.fix.fixing": ["export_guard", "fix"],
    "extras.fix.result": ["Fix"],
    "extras.lint.parity": ["compare_with_hugging_face"],
    "extras.lint.repair": ["repair_template"],
    "extras.lint.rules": ["lint"],
    "extras.report": ["report"],
    "extras.suite_sources": ["suite"],
    "families.calls": ["parse_calls"],
    "prompts.catalog": ["template", "wording"],
    "records": ["Call", "Case", "Message", "Setup", "Step", "Template", "ToolResult", "Trial", "Wording"],
    "study": ["Study"],
    "suites.suite": ["Suite"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
