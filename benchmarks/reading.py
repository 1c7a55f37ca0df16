"""How long the kit takes to read a large store of trials and a large file of cases, and in how much memory.

    python benchmarks/reading.py [--against OTHER_CHECKOUT/lib] [--share 0.1]

Each reading runs in a fresh process. Imports are not timed, but they count towards the peak of memory.
"""

import argparse
import csv
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
TRIALS = 50_000
CONVERSATIONS = 500  # the published ones that are repeated to make up those trials
CASES = 10_000
TOOLS = 200


def write_store(folder: Path, size: int) -> None:
    """Write a store in format 1, which every release reads. No two of its last replies are the same."""
    conversations = random.Random(0).sample(_published_conversations(), CONVERSATIONS)
    folder.mkdir()
    with (folder / "trials.jsonl").open("w") as file:
        for number in range(size):
            repeat, position = divmod(number, CONVERSATIONS)
            trial = json.loads(conversations[position])
            trial["repeat"] = trial["seed"] = repeat
            for step in trial["steps"]:
                step["request"].get("options", {})["seed"] = repeat
            last_step = trial["steps"][-1]
            if last_step["content"]:
                for field in ("content", "raw"):
                    if last_step[field]:
                        last_step[field] += f" That was reply {number}."
            file.write(json.dumps(trial, separators=(",", ":")) + "\n")


def _published_conversations() -> list[bytes]:
    """List the lines of the published trials that are whole conversations, one for each setup and case."""
    from toolcall_lab.trials.store import open_trials  # not at the top, where another checkout's library is imported

    lines = {}
    for path in sorted((ROOT / "data/published").rglob("*.jsonl*")):
        with open_trials(path) as file:
            for line in file:
                trial = json.loads(line)
                is_whole = trial["kind"] == "sample" and not trial["error"] and trial["setup"]["max_steps"] > 1
                if trial["format"] == 1 and is_whole:
                    stack = {**trial["stack"], "versions": None}
                    lines[json.dumps([stack, trial["case"]["prompt"]])] = line
    return list(lines.values())


def write_suite(folder: Path, size: int) -> None:
    """Write cases.csv, in which every third case needs no call, and tools.json."""
    folder.mkdir()
    (folder / "tools.json").write_text(json.dumps([_tool(number) for number in range(TOOLS)], indent=2))
    with (folder / "cases.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["prompt", "expect_tool", "expect_args", "expect_text"])
        for number in range(size):
            if number % 3 == 0:
                table.writerow([f"Thank you for order {number}!", "", "", ""])
                continue
            depot = number % TOOLS
            arguments = json.dumps({"order": number, "city": {"contains": "Oslo"}})
            prompt = f"Has depot {depot} sent order {number} to Oslo?"
            table.writerow([prompt, f"track_at_depot_{depot}", arguments, "on its way"])


def _tool(depot: int) -> dict[str, Any]:
    properties = {
        "order": {"type": "integer", "description": f"The number of the order at depot {depot}."},
        "city": {"type": "string", "description": "Where the order is going."},
        "detail": {"type": "string", "enum": ["brief", "full"], "default": "brief"},
    }
    function = {
        "name": f"track_at_depot_{depot}",
        "description": f"Find out where an order from depot {depot} is, and when it will arrive.",
        "parameters": {"type": "object", "properties": properties, "required": ["order", "city"]},
    }
    return {"type": "function", "function": function, "result": "The order is on its way."}


def measure(work: str, folder: Path, lib: Path = ROOT / "lib") -> tuple[float, str]:
    """Read the folder in a fresh process, with the kit that is in `lib`. Return the seconds, and a description."""
    command = [sys.executable, __file__, "--read", work, str(folder)]
    environment = {**os.environ, "PYTHONPATH": str(lib)}
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment)
    seconds, megabytes = json.loads(done.stdout)
    return seconds, f"{seconds:.1f} s, in {megabytes:.0f} MB at the peak"


def _read(work: str, folder: Path) -> None:
    from toolcall_lab import load, suite  # from the checkout that PYTHONPATH names

    began = time.perf_counter()
    if work == "trials":
        load(folder)
    else:
        suite(folder / "cases.csv", folder / "tools.json")
    print(json.dumps([time.perf_counter() - began, _peak_megabytes()]))


def _peak_megabytes() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, ru_maxrss would include the peak of the process that started this one.
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kilobytes) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", type=Path, help="the lib folder of another checkout, to measure as well")
    parser.add_argument("--share", type=float, default=1, help="of the full sizes, for a quicker look")
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.read:
        _read(given.read[0], Path(given.read[1]))
        return

    libs = [ROOT / "lib"]
    if given.against:
        if not (given.against / "toolcall_lab").is_dir():
            parser.error(f"{given.against} holds no toolcall_lab.")
        libs.append(given.against)
    with tempfile.TemporaryDirectory() as scratch:
        write_store(Path(scratch, "trials"), round(TRIALS * given.share))
        write_suite(Path(scratch, "cases"), round(CASES * given.share))
        for work in ("trials", "cases"):
            for lib in libs:
                _, description = measure(work, Path(scratch, work), lib)
                print(f"{lib}, {work}: {description}", flush=True)


if __name__ == "__main__":
    main()
