"""The `toolcall-lab` command."""

import argparse
import itertools
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import toolcall_lab as lab
from toolcall_lab.errors import LabError, Outage, plain_warnings

_FACTORS = {
    "--model": "Ollama name, hf:REPO:QUANT, llamacpp:NAME or openai:NAME (default: SmolLM2-1.7B)",
    "--template": "built-in name, Go or Jinja file, ollama:MODEL or hf:REPO",
    "--wording": "always-call, call-or-refuse, relevant-only, smollm2-tuned, a file, or none for the model as it is",
}
_SUITES = (
    "classic, classic-part1, everyday[:dev|:test], agents[:dev|:test], research, bfcl:CATEGORY, or a file of your cases"
)
_HOST = "server to use (default: OLLAMA_HOST, else a private Ollama)"


def _option(text: str) -> tuple[str, Any]:
    name, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"write an option as NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="toolcall-lab", description="Measure and fix tool calling in local models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    many: dict[str, Any] = {"action": "extend", "nargs": "+"}

    run = commands.add_parser("run", help="run a suite on every combination of the factors given")
    run.add_argument("--agent", **many, choices=["chat", "raw", "react"], help="how to ask (default: chat)")
    run.add_argument("--suite", default="classic", help=f"{_SUITES} (default: classic)")
    run.add_argument("--sample", type=int, metavar="N", help="run a seeded sample of N cases")
    run.add_argument("--repeats", type=int, default=10, help="samples of each case (default: 10)")
    run.add_argument("--max-steps", type=int, default=6, help="steps in one trial (default: 6)")
    run.add_argument("--output", metavar="DIR", help="also write figures and tables there")
    run.add_argument("--remove-pulled", action="store_true", help="delete each model that this run pulled")
    run.add_argument("--host", **many, help=f"{_HOST}; several share the run")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, each worker on its own Ollama")
    run.set_defaults(command=_run)

    diagnose = commands.add_parser("diagnose", help="find out why one request goes wrong")
    diagnose.add_argument("--say", required=True, metavar="TEXT", help="the user's message")
    diagnose.add_argument("--expect", required=True, metavar="no-call|TOOL", help="what should happen")
    diagnose.add_argument("--system", metavar="TEXT", help="your agent's system prompt")
    diagnose.add_argument("--tool-choice", help="as your agent sets it")
    diagnose.add_argument("--agent", choices=["chat", "raw", "react"], help="how to ask (default: chat)")
    diagnose.add_argument("--counter-prompt", default="", metavar="TEXT", help="a message that needs the opposite")
    diagnose.add_argument("--against", **many, default=[], metavar="MODEL", help="other weights to compare with")
    diagnose.add_argument("--samples", type=int, default=12, help="of each change (default: 12)")
    diagnose.add_argument("--reproduction", metavar="FILE", help="write a minimal reproduction there, as Markdown")
    diagnose.set_defaults(command=_diagnose)

    fix = commands.add_parser("fix", help="search for a better template and wording, and write a Modelfile")
    fix.add_argument("--suite", default="everyday", help="a file of your cases (default: the everyday suite)")
    fix.add_argument("--out", required=True, metavar="DIR", help="for the Modelfile and its card")
    fix.add_argument("--minutes", type=float, default=45, help="model time for the search (default: 45)")
    fix.set_defaults(command=_fix)

    lint = commands.add_parser("lint", help="find defects in a Go or Jinja template")
    lint.add_argument("template", help="file, built-in name, ollama:MODEL or hf:REPO")
    lint.add_argument("--model", help="renders a Go template (default: SmolLM2-135M)")
    lint.add_argument("--repair", metavar="FILE", help="write a copy that prints tools as JSON and replays calls")
    lint.set_defaults(command=_lint)

    batch = commands.add_parser("batch", help="run a YAML grid of notebooks through papermill")
    batch.add_argument("grid")
    batch.add_argument("--out", metavar="DIR", help="for executed notebooks (default: data/runs/batches/GRID)")
    batch.add_argument("--again", action="store_true", help="also run the jobs that are done")
    batch.set_defaults(command=_batch)

    for command in (run, diagnose, fix):
        for name, meaning in _FACTORS.items():
            command.add_argument(name, **(many if command is run else {}), help=meaning)
        command.add_argument("--option", **many, type=_option, metavar="NAME=VALUE", help="a sampling option")
        command.add_argument("--tools", required=command is diagnose, metavar="FILE", help="JSON schemas, or Python")
        command.add_argument("--timeout", type=float, default=600, help="seconds for one request (default: 600)")
        command.add_argument("--store", default="data/runs", help="folder of trials (default: data/runs)")
    for command in (diagnose, fix, lint):
        command.add_argument("--host", help=_HOST)
    for command in commands.choices.values():
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def _crossed(choices: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def _setup(model: str, wording: str | None = None, **factors: Any) -> Any:
    return lab.Setup(model, wording=None if wording == "none" else wording, **factors)


def _run(arguments: argparse.Namespace) -> int:
    from toolcall_lab.analysis.rates import tool_errors, unscored
    from toolcall_lab.families.reasoning import only_reasoned

    factors = {
        "model": arguments.model or [lab.DEFAULT_MODEL],
        **{name: getattr(arguments, name) for name in ("template", "wording", "agent") if getattr(arguments, name)},
    }
    options: dict[str, list[Any]] = {}
    for name, value in arguments.option or []:
        options.setdefault(name, []).append(value)
    setups = [
        _setup(**chosen, max_steps=arguments.max_steps) for chosen in _crossed(factors | {"options": _crossed(options)})
    ]
    choices = {name: getattr(arguments, name) for name in ("store", "host", "timeout", "remove_pulled", "scheduler")}
    suite = lab.suite(arguments.suite, arguments.tools or ())
    suite = suite if arguments.sample is None else suite.sample(arguments.sample)
    trials = lab.run(setups, suite, arguments.repeats, **choices)
    if arguments.suite.startswith("bfcl:"):
        print(lab.BFCL_CREDIT, file=sys.stderr if arguments.json else sys.stdout)
    summary = lab.summary(trials)
    classic = lab.classic_scores(trials) if arguments.suite in ("classic", "classic-part1") else None
    if arguments.json:
        rows = json.loads(summary.rename(columns={"setup": "label"}).to_json(orient="records"))
        questions = itertools.repeat(None)
        if classic is not None:
            questions = json.loads(classic[["q1", "q2", "q3", "q4", "total"]].to_json(orient="records"))
        print(json.dumps({"setups": [row | {"classic": scores} for row, scores in zip(rows, questions, strict=False)]}))
    else:
        tables = {
            "The blog's four questions": classic,
            "Strict checks": summary.filter(regex="^(?!missed|unwanted|pass_rate)"),
            "Why trials failed": lab.failures(trials) if trials["reason"].notna().any() else None,
        }
        for heading, table in tables.items():
            if table is not None:
                print(f"\n{heading}\n{lab.readable(table).to_string(index=False)}")
        used = trials.dropna(subset="trial").drop_duplicates("setup")[["setup", "template", "wording", "agent"]]
        print(f"\nWhat each setup used (`own` is the model's template)\n{used.replace('', '-').to_string(index=False)}")
        print("\nBrackets hold 95% intervals.")
    if arguments.output:
        results = [(summary, "scores"), (lab.plot_scores(summary), "scores")]
        results += [] if classic is None else [(classic, "classic"), (lab.plot_classic(classic), "classic")]
        paths = [path for result, name in results for path in lab.save(result, name, arguments.output)]
        print(f"Wrote {', '.join(path.name for path in paths)} to {arguments.output}", file=sys.stderr)
    if cut := summary["truncated"].sum():
        print(f"{cut} trials did not fit the context window. Raise it with --option num_ctx=N.", file=sys.stderr)
    if cut := sum(only_reasoned(trial.steps[-1]) for trial in trials["trial"].dropna() if trial.steps):
        print(
            f"{cut} trials used up their tokens on reasoning. Allow more with --option num_predict=N.", file=sys.stderr
        )
    for note in unscored(trials) + (tool_errors(trials["trial"].dropna()) if arguments.tools else []):
        print(note, file=sys.stderr)
    return int(trials["error"].notna().any())


def _one_setup(arguments: argparse.Namespace) -> Any:
    factors = {name: given for name in ("template", "wording", "agent") if (given := getattr(arguments, name, None))}
    return _setup(arguments.model or lab.DEFAULT_MODEL, **factors, options=dict(arguments.option or []))


def _diagnose(arguments: argparse.Namespace) -> int:
    passed_on = ("tool_choice", "counter_prompt", "against", "samples", "store", "host", "timeout")
    diagnosis = lab.diagnose(
        _one_setup(arguments),
        arguments.tools,
        arguments.say,
        arguments.expect,
        history=[("system", arguments.system)] if arguments.system else [],
        **{name: getattr(arguments, name) for name in passed_on},
    )
    print(json.dumps(diagnosis.as_json()) if arguments.json else diagnosis)
    if diagnosis.reproduction:
        path = Path(arguments.reproduction or Path(arguments.store) / "reproduction.md").expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(diagnosis.reproduction, encoding="utf-8")
        print(f"\nWrote a minimal reproduction to {path}", file=sys.stderr)
    return 0


def _fix(arguments: argparse.Namespace) -> int:
    choices = {name: getattr(arguments, name) for name in ("out", "minutes", "store", "host", "timeout")}
    result = lab.fix(_one_setup(arguments), arguments.suite, arguments.tools or (), **choices)
    effect = next(iter(json.loads(result.effect.to_json(orient="records"))), None)
    report = {"found": result.found, "proven": result.proven, "verdict": result.verdict, "effect": effect}
    print(json.dumps(report) if arguments.json else result)
    print(f"Wrote {'the fix and its' if result.found else 'the'} card to {arguments.out}", file=sys.stderr)
    return 0


def _lint(arguments: argparse.Namespace) -> int:
    from toolcall_lab.records import JINJA_SUFFIXES  # here, so that `--help` does not wait for pydantic

    template = lab.template(arguments.template, arguments.host)
    is_jinja = template.language == "jinja"
    if arguments.repair and (Path(arguments.repair).suffix in JINJA_SUFFIXES) != is_jinja:
        wrong, suffix = ("Go", ".jinja") if is_jinja else ("Jinja", ".gotmpl")
        raise LabError(f"{arguments.repair} would be read as a {wrong} template. Give it a name that ends in {suffix}.")
    findings = lab.lint(template, arguments.model, host=arguments.host)
    if arguments.json:
        print(json.dumps({"findings": [finding.model_dump() for finding in findings]}))
    else:
        print("\n".join(f"{each.severity}: {each.rule}: {each.message}" for each in findings) or "No findings.")
    if arguments.repair:
        if (repaired := lab.repair_template(template)) is template:
            raise LabError("The template has no defect that --repair can mend, so nothing was written.")
        Path(arguments.repair).write_text(repaired.source, encoding="utf-8")
        print(f"Wrote {arguments.repair}", file=sys.stderr)
    return int(any(finding.severity == "error" for finding in findings))


def _batch(arguments: argparse.Namespace) -> int:
    jobs = lab.run_batch(arguments.grid, arguments.out, again=arguments.again)
    lines = [f"{job['status']:<13}{job['job']}  {job['problem']}".rstrip() for job in jobs]
    print(json.dumps({"jobs": jobs}, default=str) if arguments.json else "\n".join(lines))
    return int(any(job["problem"] for job in jobs))


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 1 when errors or findings remain, and 2 when nothing could be done."""
    arguments = _parser().parse_args(argv)
    plain_warnings()
    try:
        return arguments.command(arguments)
    except (LabError, Outage, OSError) as error:
        print(f"toolcall-lab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. Finished work is stored, and the same command resumes.", file=sys.stderr)
        return 130
