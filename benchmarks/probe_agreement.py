"""Compare published probes with the same ones from a plain Ollama, which are made if data/replication is missing."""

from pathlib import Path

import toolcall_lab as lab

ROOT = Path(__file__).parent.parent
REPLICATION = ROOT / "data/replication"

if __name__ == "__main__":
    study = lab.Experiment.load(ROOT / "data/experiments/earlier.yaml")
    probes = lab.Comparison(models=("SmolLM3",), arms=("repaired",), against=None, evidence="probe")
    experiment = study.but(comparisons=[probes], cases=study.cases["small"][1])
    published = experiment.run(store=ROOT / "data/published/experiments", offline=True).trials("probe").p_model
    plain = experiment.run(store=REPLICATION, offline=REPLICATION.exists()).trials("probe").p_model
    gaps = (published - plain).abs()
    flipped = (published >= 0.5) != (plain >= 0.5)
    print(f"{gaps.count()} probes: mean gap {gaps.mean():.3f}, largest {gaps.max():.3f}, {flipped.sum()} across 0.5")
