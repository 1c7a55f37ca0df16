"""The time of 50 conversations from a cold start, with the guard and without. Run nothing else meanwhile."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import toolcall_lab as lab
from toolcall_lab.experiment.selection import Selection

ROOT = Path(__file__).parent.parent
CASES = Selection(suite="agents:dev", one_per_family=True, sample=50)


def seconds_of(model: str, arm: str, store: Path) -> float:
    """Hold the conversations one at a time, and add up their times."""
    timed = lab.Comparison(models=(model,), under="relevant-only", arms=(arm,), against=None)
    experiment = lab.Experiment.load(ROOT / "data/experiments/guard.yaml").but(cases=CASES, comparisons=[timed])
    return experiment.run(store=store, at_once=1, timeout=3600).trials().seconds.sum()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", choices=["SmolLM2", "SmolLM3", "Granite"])
    parser.add_argument("--store", type=Path, default=ROOT / "figures/local/speed/guard")
    given = parser.parse_args()
    # Each arm has a process, and so a server, of its own.
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as processes:
        for model in given.models:
            plain = processes.submit(seconds_of, model, "baseline", given.store).result()
            guarded = processes.submit(seconds_of, model, "guard", given.store).result()
            print(f"{model}: {guarded / plain:.2f} times as long, {guarded:.0f} s against {plain:.0f} s")
