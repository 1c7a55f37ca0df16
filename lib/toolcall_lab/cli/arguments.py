"""The flags of each command. This imports nothing heavy, so that `--help` is quick.

To add a command, add its flags here, and write a function of its name in a file of its name in this folder.
"""

import argparse
import json
from argparse import ArgumentParser
from typing import Any

_SEVERAL: dict[str, Any] = {"action": "extend", "nargs": "+"}  # both `--model a b` and `--model a --model b`
_ENGINES = ["ollama", "llamacpp"]
_AGENT_STYLES = ["chat", "raw", "react"]
_MODEL_HELP = (
    "Ollama name, hf:REPO:QUANT, GGUF file, llamacpp:NAME, openai:NAME or python:FILE:NAME (default: SmolLM2-1.7B)"
)
_TEMPLATE_HELP = "built-in name, Go or Jinja file, ollama:MODEL or hf:REPO"
_WORDING_HELP = "a built-in name such as answer-or-ask or relevant-only, a file, or none for the model as it is"
_HOST_HELP = "server to use (default: OLLAMA_HOST, else a private Ollama)"
_AT_ONCE_HELP = "conversations at a time on one server (default: up to 16 on the llamacpp engine, else 1)"
_ENCODING_HELP = "of the file of cases, such as cp1252 or utf-16"
_SUITE_HELP = (
    "classic, classic-part1, everyday[:dev|:test], agents[:dev|:test], unseen, research, small-talk, "
    "bfcl:CATEGORY, or a file of your cases or logs (default: classic; with --tools, small-talk)"
)


def parser() -> ArgumentParser:
    """Return the parser of the whole command line."""
    program = ArgumentParser(prog="toolcall-lab", description="Measure and fix tool calling in local models.")
    commands = program.add_subparsers(required=True, metavar="COMMAND", dest="command")
    _run_flags(commands.add_parser("run", help="run a suite on every combination of the factors given"))
    _diagnose_flags(commands.add_parser("diagnose", help="find out why one request goes wrong"))
    _proxy_flags(commands.add_parser("proxy", help="stand between any client and its server, to guard and record"))
    _cases_flags(commands.add_parser("cases", help="write the cases of a record or a log as CSV, to be corrected"))
    _fix_flags(commands.add_parser("fix", help="try other wordings, a repaired template and the guard; write the best"))
    _guard_flags(commands.add_parser("guard", help="write the guard's settings for the proxy, without testing them"))
    _report_flags(commands.add_parser("report", help="write stored trials as one HTML page"))
    _lint_flags(commands.add_parser("lint", help="find defects in a Go or Jinja template"))
    _experiment_flags(commands.add_parser("experiment", help="run the comparisons in a YAML file"))
    _batch_flags(commands.add_parser("batch", help="run a YAML grid of notebooks through papermill"))
    for command in commands.choices.values():
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return program


def _run_flags(run: ArgumentParser) -> None:
    _shared_flags(run, **_SEVERAL)
    run.add_argument("--agent", **_SEVERAL, choices=_AGENT_STYLES, help="how to ask (default: chat)")
    run.add_argument(
        "--guard", **_SEVERAL, metavar="default|FILE", help="guard the decision to call; none for no guard"
    )
    run.add_argument("--suite", help=_SUITE_HELP)
    run.add_argument("--encoding", default="utf-8", help=_ENCODING_HELP)
    run.add_argument("--sample", type=int, metavar="N", help="run a seeded sample of N cases")
    run.add_argument("--repeats", type=int, default=10, help="samples of each case (default: 10)")
    run.add_argument("--max-steps", type=int, default=6, help="steps in one trial (default: 6)")
    run.add_argument("--output", metavar="DIR", help="also write figures and tables there")
    run.add_argument("--remove-pulled", action="store_true", help="delete each model that this run pulled")
    run.add_argument("--host", **_SEVERAL, help=f"{_HOST_HELP}; several share the run")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, each worker on its own Ollama")
    run.add_argument("--at-once", type=int, metavar="N", help=_AT_ONCE_HELP)
    run.add_argument("--fresh", action="store_true", help="reuse no stored trial")
    run.add_argument("--fail-under", type=float, metavar="SCORE", help="exit with 3 if a setup scores less, of 1")
    run.add_argument("--baseline", metavar="STORE", help="exit with 3 on a regression from it, 1 if undecided")
    run.add_argument("--check", metavar="FILE:NAME", help="a function of your own that each trial must pass too")
    run.add_argument("--junit", metavar="FILE", help="write a test case for each case there, as JUnit XML")


def _diagnose_flags(diagnose: ArgumentParser) -> None:
    _shared_flags(diagnose)
    diagnose.add_argument("--request", metavar="FILE", help="the proxy's record or a request's body, sent as it is")
    diagnose.add_argument("--line", type=int, metavar="N", help="of the record (default: the last that offers tools)")
    diagnose.add_argument("--say", metavar="TEXT", help="the user's message")
    diagnose.add_argument("--expect", metavar="no-call|TOOL", help="what should happen")
    diagnose.add_argument("--history", metavar="FILE", help="the messages before it, as JSON")
    diagnose.add_argument("--checks", metavar="FILE", help="expected arguments or text, as JSON fields of a case")
    diagnose.add_argument("--tool-choice", help="as your agent sets it")
    diagnose.add_argument("--agent", choices=_AGENT_STYLES, help="how to ask (default: chat)")
    diagnose.add_argument("--counter-prompt", default="", metavar="TEXT", help="a message that needs the opposite")
    diagnose.add_argument("--against", **_SEVERAL, default=[], metavar="MODEL", help="other weights to compare with")
    diagnose.add_argument("--samples", type=int, default=12, help="of each change (default: 12)")
    diagnose.add_argument("--reproduction", metavar="FILE", help="write a reproduction there, as Markdown")
    diagnose.add_argument("--host", help=_HOST_HELP)


def _proxy_flags(proxy: ArgumentParser) -> None:
    proxy.add_argument("--host", help="an Ollama, or an address that ends in /v1 (default: your own Ollama)")
    proxy.add_argument("--port", type=int, default=11435, metavar="N", help="default: 11435; 0 takes a free one")
    proxy.add_argument("--listen", default="127.0.0.1", metavar="ADDRESS", help="default: this machine alone")
    proxy.add_argument("--record", metavar="FILE", help="append each exchange of a chat there, without keys")
    proxy.add_argument("--guard", metavar="default|FILE", help="check each call before the client gets it")


def _cases_flags(cases: ArgumentParser) -> None:
    cases.add_argument("--suite", required=True, metavar="FILE", help="the proxy's record, a log, or other cases")
    cases.add_argument("--tools", metavar="FILE", help="for a log that lists none")
    cases.add_argument("--encoding", default="utf-8", help=_ENCODING_HELP)
    cases.add_argument("--out", required=True, metavar="FILE", help="the CSV file; the tools are written beside it")


def _fix_flags(fix: ArgumentParser) -> None:
    _shared_flags(fix)
    fix.add_argument("--suite", default="everyday", help="a file of your cases (default: the everyday suite)")
    fix.add_argument("--encoding", default="utf-8", help=_ENCODING_HELP)
    fix.add_argument("--out", required=True, metavar="DIR", help="for the fix and its card")
    fix.add_argument("--guard", metavar="default|FILE", help="the guard's settings; none to leave it out")
    fix.add_argument("--host", help=_HOST_HELP)


def _guard_flags(guard: ArgumentParser) -> None:
    guard.add_argument("--out", required=True, metavar="DIR", help="for the settings and their card")
    guard.add_argument("--guard", metavar="FILE", help="settings of your own")
    guard.add_argument("--model", help="the model that the card is for (default: SmolLM2-1.7B)")
    guard.add_argument("--template", help=_TEMPLATE_HELP)
    guard.add_argument("--host", help=_HOST_HELP)


def _report_flags(report: ArgumentParser) -> None:
    report.add_argument("--store", **_SEVERAL, metavar="DIR", help="folders of trials (default: data/runs)")
    report.add_argument("--out", required=True, metavar="FILE", help="the page")
    report.add_argument("--baseline", metavar="SETUP", help="the setup to compare the others with (default: the first)")


def _lint_flags(lint: ArgumentParser) -> None:
    lint.add_argument("template", help="file, built-in name, ollama:MODEL or hf:REPO")
    lint.add_argument("--model", help="renders a Go template (default: SmolLM2-135M)")
    lint.add_argument("--repair", metavar="FILE", help="write a copy that prints tools as JSON and replays calls")
    lint.add_argument("--host", help=_HOST_HELP)


def _experiment_flags(experiment: ArgumentParser) -> None:
    experiment.add_argument("file")
    experiment.add_argument("--status", action="store_true", help="only read the store")
    experiment.add_argument("--store", **_SEVERAL, metavar="DIR", help="folders of trials; new ones go to the first")
    experiment.add_argument("--host", **_SEVERAL, help=f"{_HOST_HELP}; several share the run")
    experiment.add_argument("--at-once", type=int, metavar="N", help=_AT_ONCE_HELP)
    experiment.add_argument("--timeout", type=float, default=600, help="seconds for one request (default: 600)")


def _batch_flags(batch: ArgumentParser) -> None:
    batch.add_argument("grid")
    batch.add_argument("--out", metavar="DIR", help="for executed notebooks (default: data/runs/batches/GRID)")
    batch.add_argument("--again", action="store_true", help="also run the jobs that are done")


def _shared_flags(command: ArgumentParser, **several: Any) -> None:
    """Add the flags of the commands that make trials. With `several`, each factor takes more than one value."""
    command.add_argument("--model", **several, help=_MODEL_HELP)
    command.add_argument("--engine", **several, choices=_ENGINES, help="the private server to start (default: ollama)")
    command.add_argument("--template", **several, help=_TEMPLATE_HELP)
    command.add_argument("--wording", **several, help=_WORDING_HELP)
    system = command if several else command.add_mutually_exclusive_group()
    system.add_argument("--system", **several, metavar="TEXT", help="your system prompt, sent as it is")
    system.add_argument("--system-file", **several, metavar="FILE", help="a file that holds it")
    command.add_argument("--option", **_SEVERAL, type=_option, metavar="NAME=VALUE", help="a sampling option")
    command.add_argument("--tools", metavar="FILE", help="schemas in JSON or YAML, a list of MCP servers, or Python")
    command.add_argument("--context", type=_json, metavar="JSON", help="for your own agent")
    command.add_argument("--dry-tools", action="store_true", help="run no real tool, and judge the first calls")
    command.add_argument("--timeout", type=float, default=600, help="seconds for one request (default: 600)")
    command.add_argument("--store", default="data/runs", help="folder of trials (default: data/runs)")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f'write it as JSON, such as {{"user": "ada"}}: {error}') from None


def _option(text: str) -> tuple[str, Any]:
    """Read `top_k=5` as ("top_k", 5). A value that is not JSON stays text."""
    name, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"write an option as NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
