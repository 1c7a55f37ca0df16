"""The time of a conversation with the guard and without. Run nothing else meanwhile. docs/speed.md has the method."""

import argparse
from pathlib import Path

from experiments import PUBLISHED, ROOT
from toolcall_lab.experiment.plan import Plan, Run
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import Store

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="as the guard's plan names them")
    parser.add_argument("--store", type=Path, default=ROOT / "figures/local/speed/guard")
    parser.add_argument("--offline", action="store_true", help="only read that store")
    given, path = parser.parse_args(), ROOT / "data/guard-plan.yaml"
    stated = Plan(path, RunSettings(Store(PUBLISHED), offline=True))
    timed = Plan(path, RunSettings(Store(given.store), timeout=3600, offline=given.offline))
    rivals = {model: comparison.against for model, comparison in stated.comparisons if comparison.factor == "sealed"}
    [cases] = stated.tool_sets("timed")
    for model in given.models:
        runs = (Run("sample", stated.setup(model, arm), cases) for arm in (rivals[model], "guard"))
        # The first conversation loads the weights and reads the examples.
        plain, guarded = (timed.trials([run]).seconds for run in runs)
        print(
            f"{model}: {guarded[1:].mean() / plain[1:].mean():.2f} times as long: {guarded[1:].mean():.1f} s against "
            f"{plain[1:].mean():.1f} s, over {len(plain) - 1} conversations. "
            f"The first took {guarded[0]:.0f} s against {plain[0]:.0f} s."
        )
