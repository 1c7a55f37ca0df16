"""Run data/plan.yaml, show its verdicts so far, or size it from the pilot. See docs/plan.md."""

import argparse
import gzip
import shutil
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

import toolcall_lab as lab
from toolcall_lab.analysis.export import markdown_table
from toolcall_lab.extras.plan import Comparison, Plan, Run
from toolcall_lab.records import Json, trial_key
from toolcall_lab.trials.machine import Job
from toolcall_lab.trials.place import Place
from toolcall_lab.trials.store import Store

ROOT = Path(__file__).parent.parent
NEW, PUBLISHED = ROOT / "data/runs/experiments", ROOT / "data/published/experiments"
MARGIN, Z = 0.1, 1.96


def as_pilot(comparison: Comparison) -> Comparison:
    return comparison.model_copy(update={"cases": "pilot"})


def collect(place: Place, runs: Iterable[Run], probed: set[tuple[str, str]]) -> None:
    """A case that is also to be probed is probed just before its conversation, so its prompt is read once."""
    for kind, setup, suite, repeats in runs:
        machines = {each: place.machine(each, suite) for each in ("probe", "sample")}
        for case, repeat in tqdm(list(product(suite, range(repeats))), desc=setup.label, unit="case"):
            for each in dict.fromkeys(["probe", kind] if (setup.factors_digest, case.id) in probed else [kind]):
                stack = machines[each].prepare(setup)
                if not place.store.finished(trial_key(stack.digest, case.input_digest, repeat, each)):
                    trial, error = machines[each].attempt(Job(setup, case, repeat))
                    if error or trial is None:
                        raise SystemExit(f"{setup.label}, {case.id}: {error}. Run it again to resume.")
                    place.store.append(trial)


def run(plan: Plan) -> None:
    pilots = [(model, as_pilot(comparison)) for model, comparison in plan.comparisons if comparison.primary]
    runs = [run for pair in [*pilots, *plan.comparisons] for run in plan.runs(*pair)]
    probed = {(run.setup.factors_digest, case.id) for run in runs if run.kind == "probe" for case in run.suite}
    collect(plan.place, [*runs, *plan.four_questions()], probed)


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


def publish() -> None:
    """Move the new trials, compressed. Nothing may be writing to them."""
    PUBLISHED.mkdir(exist_ok=True)
    for path in NEW.glob("*.jsonl"):
        with path.open("rb") as plain, gzip.open(PUBLISHED / f"{path.name}.gz", "wb") as packed:
            shutil.copyfileobj(plain, packed)
        path.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "status", "sizes", "publish"])
    action = parser.parse_args().action
    plan = Plan(ROOT / "data/plan.yaml", Place(Store([NEW, PUBLISHED]), timeout=3600, offline=action != "run"))
    if action == "status":
        shown = ["setup", "against", "evidence", "measure", "difference", "low", "high", "n", "verdict", "primary"]
        print(lab.readable(plan.effects().reindex(columns=shown)).to_string(index=False))
    elif action == "sizes":
        print(markdown_table(sizes(plan)))
    elif action == "run":
        run(plan)
    else:
        publish()
