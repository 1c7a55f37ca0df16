"""The commands other than `run` and `report`. Each returns its exit status."""

import argparse
import json
import sys
from pathlib import Path
from typing import TextIO

import toolcall_lab as lab
from toolcall_lab import output_files
from toolcall_lab.cli.setups import setups_of
from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.json_reader import parse_json
from toolcall_lab.records import JINJA_SUFFIXES, Message


def _history(file: str) -> list[Message]:
    from toolcall_lab.cases.user_files.messages import read_messages

    turns = parse_json(read_text(Path(file).expanduser()), file)
    if not isinstance(turns := turns.get("messages") if isinstance(turns, dict) else turns, list):
        raise LabError(f'{file} must hold a list of messages, or {{"messages": [...]}}.')
    try:
        return list(read_messages(turns))
    except LabError as error:
        raise LabError(f"{file}, {error}") from None


def _reproduction_path(arguments: argparse.Namespace) -> Path:
    """Return the file that was named, or else one in the store that is not the user's."""
    if arguments.reproduction:
        return Path(arguments.reproduction).expanduser()
    paths = output_files.numbered(Path(arguments.store).expanduser() / "reproduction.md")
    return next(path for path in paths if not output_files.is_users(path))


def diagnose(arguments: argparse.Namespace, out: TextIO) -> int:
    passed_on = ("tool_choice", "counter_prompt", "against", "samples", "store", "host", "timeout", "dry_tools")
    choices = {name: getattr(arguments, name) for name in passed_on}
    if arguments.checks:
        checks = parse_json(read_text(Path(arguments.checks).expanduser()), arguments.checks)
        choices["checks"] = checks.get("checks", checks) if isinstance(checks, dict) else checks
    say, history = arguments.say, _history(arguments.history) if arguments.history else []
    if not say and history and history[-1].role == "user":
        say = history.pop().content
    [setup] = setups_of(arguments)
    if arguments.reproduction:
        output_files.check_file(_reproduction_path(arguments))
    diagnosis = lab.diagnose(setup.but(), arguments.tools or (), say, arguments.expect, history=history, **choices)
    print(json.dumps(diagnosis.as_json()) if arguments.json else diagnosis, file=out)
    if diagnosis.reproduction:
        path = _reproduction_path(arguments)
        output_files.write_file(path, diagnosis.reproduction)
        print(f"\nWrote a minimal reproduction to {path}", file=sys.stderr)
    return 0


def fix(arguments: argparse.Namespace, out: TextIO) -> int:
    choices = {name: getattr(arguments, name) for name in ("out", "store", "host", "timeout", "dry_tools")}
    [setup], choices["guard"] = setups_of(arguments), arguments.guard != "none"
    result = lab.fix(setup, lab.suite(arguments.suite, arguments.tools or (), encoding=arguments.encoding), **choices)
    effect = next(iter(json.loads(result.effect.to_json(orient="records"))), None)
    outcome = {"found": result.found, "proven": result.proven, "verdict": result.verdict, "effect": effect}
    print(json.dumps(outcome) if arguments.json else result, file=out)
    print(f"Wrote {'the fix and its' if result.found else 'the'} card to {arguments.out}", file=sys.stderr)
    return 0


def guard(arguments: argparse.Namespace, out: TextIO) -> int:
    setup = lab.Setup(arguments.model or lab.DEFAULT_MODEL, template=arguments.template, guard=arguments.guard)
    card = lab.export_guard(setup, arguments.out, host=arguments.host)
    print(json.dumps({"card": card}) if arguments.json else card, file=out)
    print(f"Wrote the guard and its card to {arguments.out}", file=sys.stderr)
    return 0


def lint(arguments: argparse.Namespace, out: TextIO) -> int:
    template = lab.template(arguments.template, arguments.host)
    is_jinja = template.language == "jinja"
    if arguments.repair and (Path(arguments.repair).suffix.lower() in JINJA_SUFFIXES) != is_jinja:
        wrong, suffix = ("Go", ".jinja") if is_jinja else ("Jinja", ".gotmpl")
        raise LabError(f"{arguments.repair} would be read as a {wrong} template. Give it a name that ends in {suffix}.")
    findings = lab.lint(template, arguments.model, host=arguments.host)
    if arguments.json:
        print(json.dumps({"findings": [finding.model_dump() for finding in findings]}), file=out)
    else:
        lines = [f"{each.severity}: {each.rule}: {each.message}" for each in findings]
        print("\n".join(lines) or "No findings.", file=out)
    if arguments.repair:
        if (repaired := lab.repair_template(template)) is template:
            raise LabError("The template has no defect that --repair can mend, so nothing was written.")
        output_files.write_file(Path(arguments.repair).expanduser(), repaired.source)
        print(f"Wrote {arguments.repair}", file=sys.stderr)
    return int(any(finding.severity == "error" for finding in findings))


def batch(arguments: argparse.Namespace, out: TextIO) -> int:
    jobs = lab.run_batch(arguments.grid, arguments.out, again=arguments.again)
    lines = [f"{job['status']:<13}{job['job']}  {job['problem']}".rstrip() for job in jobs]
    print(json.dumps({"jobs": jobs}, default=str) if arguments.json else "\n".join(lines), file=out)
    return int(any(job["problem"] for job in jobs))
