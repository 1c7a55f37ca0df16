"""`make bench`: every speed figure, one after another. Run nothing else meanwhile. docs/results.md has the method."""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd

import engines
import overhead
import real_model
import toolcall_lab as lab
from toolcall_lab import output_files
from toolcall_lab.analysis.export import check_saving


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
        probe = real_model.probe_against_sampling(folder / "real/probe", given.probe_model)
        classic, working = real_model.against_the_blog(folder / "real/classic", given.model, given.repeats)
        inspect = overhead.against_inspect(folder / "instant", given.inspect_python)
        rows = [
            ("Probe against 100 samples of each classic prompt", "at least 100", *probe),
            ("Classic benchmark against the blog's loop", "at least 1.5", *classic),
            ("Share of a real run in which the server works", "at least 0.97", *working),
            ("Trials a second against Inspect AI, scripted server", "at least 2", *inspect),
            ("Four scripted servers against one", "at least 3.6", *overhead.four_servers(folder / "four")),
            ("Resuming 100,000 trials against 10,000", "at most 12, under 1 GB", *overhead.large_store(folder)),
            *engines.compare_engines(folder / "real", engines.MODEL, lab.suite("agents:dev")),
            engines.compare_diagnoses(folder / "real"),
        ]
        for file in (folder / "real").glob("*/*.json*"):
            output_files.write_file(Path(given.out, file.parent.name, file.name), file.read_bytes())
    table = pd.DataFrame(rows, columns=["work", "target", "ratio", "measured"])
    table["ratio"] = table["ratio"].map("{:.3g}".format)
    lab.save(table, "speed", given.out)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
