"""The time of a conversation with the guard and without. Run nothing else meanwhile."""

import argparse
from pathlib import Path

import toolcall_lab as lab

ROOT = Path(__file__).parent.parent
RIVALS = {"SmolLM2": "smollm2-tuned", "SmolLM3": "relevant-only", "Granite": "relevant-only"}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", choices=RIVALS)
    parser.add_argument("--store", type=Path, default=ROOT / "figures/local/speed/guard")
    parser.add_argument("--offline", action="store_true", help="only read that store")
    given = parser.parse_args()
    guard = lab.Experiment.load(ROOT / "data/experiments/guard.yaml")
    for model in given.models:
        timed = lab.Comparison(models=(model,), arms=("guard",), against=RIVALS[model], cases="timed")
        trials = guard.but(comparisons=[timed]).run(store=given.store, offline=given.offline, timeout=3600).trials()
        first_plain, *plain = trials.seconds[trials.arm != "guard"]
        first_guarded, *guarded = trials.seconds[trials.arm == "guard"]
        # The first conversation loads the weights and reads the examples, so it is shown apart.
        print(
            f"{model}: {sum(guarded) / sum(plain):.2f} times as long: {sum(guarded) / len(guarded):.1f} s against "
            f"{sum(plain) / len(plain):.1f} s, over {len(plain)} conversations. "
            f"The first took {first_guarded:.0f} s against {first_plain:.0f} s."
        )
