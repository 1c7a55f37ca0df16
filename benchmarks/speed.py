"""`make bench`: every speed figure, one after another. Run nothing else meanwhile. docs/results.md has the method."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import engines
import overhead
import proxy_speed
import reading
import real_model
import toolcall_lab as lab
from toolcall_lab import output_files
from toolcall_lab.analysis.export import check_saving


def measure_all(folder: Path, given: argparse.Namespace) -> Iterator[engines.Row]:
    """Yield each row as soon as it is measured. A real model's trials are left in the folder `real`."""
    real = folder / "real"
    yield from engines.compare_engines(real, engines.MODEL, engines.dev_cases())
    yield engines.compare_diagnoses(real)

    probe = real_model.probe_against_sampling(real / "probe", given.probe_model)
    yield "Probe against 100 samples of each classic prompt", "at least 100", *probe
    classic, working = real_model.against_the_blog(real / "classic", given.model, given.repeats)
    yield "Classic benchmark against the blog's loop", "at least 1.5", *classic
    yield "Share of a real run in which the server works", "at least 0.97", *working

    inspect = overhead.against_inspect(folder / "instant", given.inspect_python)
    yield "Trials a second against Inspect AI, scripted server", "at least 2", *inspect
    yield "Four scripted servers against one", "at least 3.6", *overhead.four_servers(folder / "four")
    yield "Resuming 100,000 trials against 10,000", "at most 12, under 1 GB", *overhead.large_store(folder)
    yield from proxy_speed.measure(folder)

    reading.write_store(folder / "trials", reading.TRIALS)
    yield "Seconds to load 50,000 trials", "under 500 MB", *reading.measure("trials", folder / "trials")
    reading.write_suite(folder / "cases", reading.CASES)
    yield "Seconds to read 10,000 cases with 200 tools", "", *reading.measure("cases", folder / "cases")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect-python", default=sys.executable, help="a Python that has inspect-ai and openai")
    parser.add_argument("--model", default=lab.DEFAULT_MODEL)
    parser.add_argument("--probe-model", default=lab.SMALL_MODEL, help="it is sampled 300 times")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--out", default="figures/local/speed", help="for the table and the real model's trials")
    given = parser.parse_args()
    check_saving(["speed"], given.out)
    output_files.check_file(Path(given.out, "classic/plain-agent.json"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = []
        for row in measure_all(folder, given):
            print(*row, sep=" | ", file=sys.stderr, flush=True)  # the whole table takes over an hour
            rows.append(row)
        for file in (folder / "real").glob("*/*.json*"):
            output_files.write_file(Path(given.out, file.parent.name, file.name), file.read_bytes())
    table = pd.DataFrame(rows, columns=["work", "target", "figure", "measured"])
    table["figure"] = table["figure"].map("{:.3g}".format)
    lab.save(table, "speed", given.out)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
