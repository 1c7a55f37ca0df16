"""Run the guard of release 0.1 from its own checkout, on the English cases of one of today's suites.

It gets the same weights and engine as today's guard. `lab.load` then judges its trials by today's rules.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import toolcall_lab as lab
from toolcall_lab.backends import backend_for
from toolcall_lab.engines.llama_server import Launch, PrivateLlamaServer
from toolcall_lab.records import Json

ROOT = Path(__file__).parent.parent
OLD_COMMIT = "4fffb0a"
SLOTS = 4  # the old guard has several prompts, and each stays cached in a slot of its own


def english_cases(suite: lab.Suite) -> list[Json]:
    """Return what the old release needs of each case to hold the conversation."""
    fields = {"id", "prompt", "history", "tools", "max_steps", "family", "kind", "split"}
    return [case.as_json(include=fields) for case in suite if case.tags.get("language", "en") == "en"]


def table_tools(suite: lab.Suite) -> list[Json]:
    """Return each tool's schema, with the table of its results."""
    schemas = {schema["function"]["name"]: schema["function"] for case in suite for schema in case.tools}
    return [schema | {"rows": suite.tools[name].model_dump()["rows"]} for name, schema in schemas.items()]


def run_old_guard(setup: lab.Setup, suite: lab.Suite, checkout: Path, store: Path) -> None:
    weights = Path(str(backend_for(setup).private_weights()))
    server = PrivateLlamaServer(Launch(weights, slots=SLOTS))
    job = {
        "setup": {"model": f"llamacpp:{weights.stem}", "options": setup.options, "label": f"{setup.label}, old guard"},
        "suite": suite.cases[0].suite,
        "cases": english_cases(suite),
        "tools": table_tools(suite),
        "host": server.url,
        "store": str(store),
    }
    variables = os.environ | {"PYTHONPATH": str(checkout / "lib"), "LLAMA_API_KEY": server.key}
    program = Path(__file__).with_name("old_guard_run.py")
    try:
        subprocess.run([sys.executable, program], input=json.dumps(job), text=True, env=variables, check=True)
    finally:
        server.stop()


if __name__ == "__main__":
    setups = {setup.label: setup for setup in lab.Experiment.load(ROOT / "data/experiments/guard.yaml").setups}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", choices=setups)
    parser.add_argument("--suite", required=True, choices=["unseen", "agents:dev"])
    parser.add_argument("--store", type=Path, default=ROOT / "data/runs/old-guard")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as checkout:
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, checkout], check=True)
        subprocess.run(["git", "-C", checkout, "checkout", "--quiet", OLD_COMMIT], check=True)
        for model in given.models:
            run_old_guard(setups[model], lab.suite(given.suite), Path(checkout), given.store)
    print(lab.summary(lab.load(given.store)).round(2).to_string(index=False))
