"""Run a plan, show its verdicts so far, or size it from the pilot. See docs/plan.md."""

import argparse
import gzip
import os
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import toolcall_lab as lab
from toolcall_lab.analysis.export import markdown_table
from toolcall_lab.experiment.plan import Comparison, Plan, Run
from toolcall_lab.records import Json
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import Store

ROOT = Path(__file__).parent.parent
NEW, PUBLISHED = ROOT / "data/runs/experiments", ROOT / "data/published/experiments"
PLAN, REPLICATION = ROOT / "data/plan.yaml", ROOT / "data/replication"
MARGIN, Z = 0.1, 1.96


def as_pilot(comparison: Comparison) -> Comparison:
    return comparison.model_copy(update={"cases": "pilot"})


def weights_of(run: Run) -> tuple[str, str]:
    """What the server must load for it."""
    return run.setup.model, run.setup.options.get("kv_cache", "")


def collect(settings: RunSettings, runs: Iterable[Run], at_once: int) -> None:
    runner = Runner(replace(settings, at_once=at_once))
    for each in runs:
        runner.finished(*each, quiet=False)


def run(plan: Plan, at_once: int) -> None:
    """The pilots, the primary comparisons, and then the rest. Within each, weights are loaded once."""
    runnable = [(model, comparison.runnable) for model, comparison in plan.comparisons]
    primary = [pair for pair in runnable if pair[1].primary]
    pilots = [(model, as_pilot(comparison)) for model, comparison in primary]
    stages = [[run for pair in pairs for run in plan.runs(*pair)] for pairs in (pilots, primary, runnable)]
    stages[-1] += plan.four_questions()
    for runs in stages:
        for weights in dict.fromkeys(map(weights_of, runs)):
            collect(plan.place, (run for run in runs if weights_of(run) == weights), at_once)


def chance_of_a_verdict(differences: pd.Series, families: int) -> float:
    """By a normal approximation, averaged over the true differences that the pilot leaves open."""
    random, spread = np.random.default_rng(0), differences.std()
    error = spread / families**0.5
    seen = abs(random.normal(random.normal(differences.mean(), differences.sem(), 100_000), error))
    return float(np.mean((seen > Z * error) | (seen + Z * error < MARGIN)))


def sizes(plan: Plan) -> pd.DataFrame:
    names = ("small", "medium", "large", "all")
    families = {name: len({case.family for suite in plan.tool_sets(name) for case in suite}) for name in names}
    rows = []
    for model, comparison in (pair for pair in plan.comparisons if pair[1].primary):
        row: Json = {
            "comparison": f"{model}: {comparison.arms[0]} against {comparison.against}",
            "planned": comparison.cases,
        }
        try:
            passes = plan.measured(model, as_pilot(comparison)).pivot(index="family", columns="setup", values="passes")
        except lab.LabError:
            rows.append(row | {"passes": "not run"})
            continue
        arm, against = (passes[f"{model}, {name}"].astype(float) for name in (*comparison.arms, comparison.against))
        row |= {"passes": f"{arm.sum():.0f} and {against.sum():.0f} of {len(arm)}", "spread": (arm - against).std()}
        rows.append(row | {name: chance_of_a_verdict(arm - against, count) for name, count in families.items()})
    return pd.DataFrame(rows)


def agreement(plan: Plan) -> str:
    """The plan's probes against those in data/replication, which are made one at a time if that folder is missing."""
    probes = Run("probe", plan.setup("SmolLM3", "repaired"), plan.tool_sets("small")[1])
    again = Plan(PLAN, RunSettings(Store(REPLICATION), offline=REPLICATION.exists()))
    ours, theirs = (each.trials([probes]).p_model for each in (plan, again))
    gaps, flipped = (ours - theirs).abs(), (ours >= 0.5) != (theirs >= 0.5)
    return f"{gaps.count()} probes: mean gap {gaps.mean():.3f}, largest {gaps.max():.3f}, {flipped.sum()} across 0.5"


def publish() -> None:
    """Move the new trials, compressed. Nothing may be writing to them."""
    PUBLISHED.mkdir(exist_ok=True)
    for path in NEW.glob("*.jsonl"):
        with path.open("rb") as plain, gzip.open(PUBLISHED / f"{path.name}.gz", "xb") as packed:
            shutil.copyfileobj(plain, packed)
        path.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "status", "sizes", "agreement", "publish"])
    parser.add_argument("--at-once", type=int, default=1, help="conversations; more pays where the server batches well")
    parser.add_argument("--plan", type=Path, default=PLAN)
    arguments = parser.parse_args()
    action = arguments.action
    plan = Plan(
        arguments.plan,
        RunSettings(Store([NEW, PUBLISHED]), timeout=3600, offline=action != "run", experiment=arguments.plan.stem),
    )
    if action == "status":
        shown = [*plan.SHOWN, "planned", "primary"]
        print(lab.readable(plan.effects()[shown]).to_string(index=False))
    elif action == "sizes":
        print(markdown_table(sizes(plan)))
    elif action == "agreement":
        print(agreement(plan))
    elif action == "run":
        os.environ.setdefault("OLLAMA_NUM_PARALLEL", str(max(3, arguments.at_once)))  # the guard needs three
        run(plan, arguments.at_once)
    else:
        publish()
