"""Measure how local models call tools, and find out why they go wrong.

The code uses some everyday words in one sense each:

    case      a prompt, the tools on offer, and what a good conversation looks like; a suite is a list of cases
    setup     a model with its template, wording and options, as the user states it
    stack     what a setup turned out to mean on one server: the very weights, template and options
    trial     one conversation of a setup on a case, kept in a store
    probe     one request for the chance that a reply opens a call
    template  the layout of turns, which makes one prompt of messages and tools
    wording   the instruction on when to call a tool
    marker    the text that opens a call, such as <tool_call>
    style     a way of asking the model: chat, raw or react
    family    the paraphrases of one request; or, in families/, models that share a syntax
    guard     code around the model's decision to call
    gate      a check that passes or fails a CI job
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Each name is imported on first use, so that a parser or `--help` does not wait for pandas and LangGraph.
_PUBLIC = {
    "analysis.compare": ["compare"],
    "analysis.export": ["readable", "save"],
    "analysis.figures.curve": ["plot_curve"],
    "analysis.figures.effects": ["plot_effects"],
    "analysis.figures.factors": ["plot_factors"],
    "analysis.figures.probes": ["plot_probe", "plot_roc"],
    "analysis.figures.scores": [
        "plot_classic",
        "plot_fix",
        "plot_guard",
        "plot_scores",
        "plot_speed",
        "plot_thresholds",
        "plot_tradeoff",
    ],
    "analysis.breakdowns": ["by_kind", "by_tool", "failures", "stages"],
    "analysis.case_files": ["save_cases"],
    "analysis.classic_scores": ["classic_scores"],
    "analysis.probes": ["probe_against_sampling", "separation"],
    "analysis.rates": ["summary"],
    "analysis.thresholds": ["by_threshold", "first_decisions"],
    "analysis.guard_drafts": ["drafted_calls"],
    "analysis.guard_fit": ["fit_check", "left_out"],
    "analysis.prompt_diff": ["diff", "show_prompt"],
    "analysis.transcripts": ["transcript"],
    "agent.agent": ["Agent"],
    "agent.loop": ["Conversation"],
    "tools.react_tools": ["ReactTools"],
    "tools.making": ["collect_tools", "make_tool", "schema_of"],
    "tools.marking": ["tool"],
    "api": ["load", "probe", "run"],
    "backends": ["DEFAULT_MODEL", "SMALL_MODEL"],
    "errors": ["LabError", "Outage"],
    "batch": ["run_batch"],
    "cases.bfcl": ["BFCL_CREDIT"],
    "tools.demo_tools": ["demo_tools"],
    "diagnose.diagnosis": ["Diagnosis"],
    "diagnose.request": ["diagnose"],
    "fix.fixing": ["export_guard", "fix"],
    "fix.result": ["Fix"],
    "gate.assertion": ["gate"],
    "lint.parity": ["compare_with_hugging_face"],
    "lint.repair": ["repair_template"],
    "lint.rules": ["lint"],
    "report.page": ["report"],
    "cases.sources": ["suite"],
    "parsing.calls": ["parse_calls"],
    "prompts.catalog": ["template", "wording"],
    "records": ["Call", "Case", "Message", "Setup", "Step", "Template", "ToolResult", "Trial", "Wording"],
    "experiment.comparison": ["Comparison"],
    "experiment.experiment": ["Experiment"],
    "notebook": ["Study"],
    "cases.suite": ["Suite"],
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    """Keeps `lab.lint` and `lab.gate` functions. Importing a folder of that name would put it in their place."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _MODULE_OF and isinstance(value, ModuleType):
            return
        super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
