"""The llamacpp engine against Ollama, on the same weights and cases: speed, memory, and how often they agree."""

import argparse
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil

import toolcall_lab as lab
from toolcall_lab.engines import llama_server
from toolcall_lab.engines import ollama as ollama_engine
from toolcall_lab.records import Trial
from toolcall_lab.tools.making import as_tools

MODEL = "hf:HuggingFaceTB/SmolLM3-3B:q4_K_M"
OPTIONS = {"temperature": 0.0, "repeat_penalty": 1.0, "num_predict": 128, "think": False}  # as in the study
Row = tuple[str, str, float, str]  # the work, its target, the ratio, and what was measured


class Timed(NamedTuple):
    trials: pd.DataFrame
    seconds: float

    @property
    def per_hour(self) -> float:
        return 3600 * len(self.trials) / self.seconds


def baseline(model: str, engine: str) -> lab.Setup:
    template = lab.repair_template(model.rpartition(":")[0])
    return lab.Setup(model, engine=engine, template=template, options=OPTIONS, label=engine)


def stop_engines() -> None:
    """An engine that went on running would remember the prompts of the last measurement."""
    for server in [*llama_server._running, *ollama_engine._started.values()]:
        server.stop()


def timed(
    make_trials: Callable[..., pd.DataFrame], setup: lab.Setup, cases: lab.Suite, store: Path, at_once: int | None
) -> Timed:
    """Start the engine anew, load the weights with another prompt, and then time one trial of each case."""
    stop_engines()
    lab.probe(setup, lab.suite().where(id="hello"), store=store / f"loading-{time.time_ns()}", at_once=at_once)
    began = time.perf_counter()
    trials = make_trials(setup, cases, store=store, at_once=at_once)
    assert trials.error.isna().all(), trials.error.dropna().iloc[0]
    return Timed(trials, time.perf_counter() - began)


def conversations(setup: lab.Setup, cases: lab.Suite, store: Path, at_once: int | None = None) -> Timed:
    return timed(lambda *arguments, **place: lab.run(*arguments, repeats=1, **place), setup, cases, store, at_once)


def probes(setup: lab.Setup, cases: lab.Suite, store: Path) -> Timed:
    return timed(lab.probe, setup, cases, store, None)


def peak_gigabytes() -> float:
    """The most memory that this process and its llama-server have each held, added up. It needs Linux."""
    servers = [child for child in psutil.Process().children(recursive=True) if child.name() == "llama-server"]
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in [os.getpid(), *(each.pid for each in servers)]]
    return sum(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) for status in statuses) * 1024 / 1e9


def speed_row(work: str, target: str, ours: Timed, ollamas: Timed) -> Row:
    measured = f"{ours.per_hour:.0f} against {ollamas.per_hour:.0f} an hour, over {len(ours.trials)}"
    return work, target, ours.per_hour / ollamas.per_hour, measured


def agreement_row(work: str, one: Timed, other: Timed) -> Row:
    def count_same(view: Callable[[Trial], object]) -> int:
        return sum(view(a) == view(b) for a, b in zip(one.trials.trial, other.trials.trial, strict=True))

    words = count_same(lambda trial: [(step.content, step.calls) for step in trial.steps])
    calls = count_same(lambda trial: [step.calls for step in trial.steps])
    decisions = count_same(lambda trial: bool(trial.steps[0].calls))
    verdicts = (one.trials.passed == other.trials.passed).sum()
    total = len(one.trials)
    measured = f"of {total}: {words} word for word, {calls} in all calls, "
    measured += f"{decisions} in the first decision, {verdicts} in the verdict"
    return work, "", words / total, measured


def diagnosis_seconds(engine: str, store: Path) -> float:
    """The time to find that a tool call is healthy, once the weights are loaded."""
    setup = lab.Setup(lab.DEFAULT_MODEL, engine=engine, options={"repeat_penalty": 1.0})  # a penalty stops calls
    lab.Agent(setup.but(options={"num_predict": 1})).chat("Ping.")
    tools = as_tools(Path(__file__).parents[1] / "data/examples/tools.json")
    diagnose = lab.diagnose  # imports are not timed
    began = time.perf_counter()
    diagnosis = diagnose(setup, tools, "How high is the tide at Alder?", "tide_height", store=store)
    assert diagnosis.cause == "none", diagnosis
    return time.perf_counter() - began


def dev_cases() -> lab.Suite:
    """Every request of agents:dev, in one of its two paraphrases."""
    return lab.suite("agents:dev").one_per_family()


def compare_engines(folder: Path, model: str, cases: lab.Suite) -> Iterator[Row]:
    """The llamacpp engine goes first, so that Ollama imports the very file that it has made."""
    ours, ollama = baseline(model, "llamacpp"), baseline(model, "ollama")
    together = conversations(ours, cases, folder / "engines-llamacpp")
    yield "Memory of the kit and llama-server, in GB", "under 8", peak_gigabytes(), "at the default"

    on_ollama = conversations(ollama, cases, folder / "engines-ollama")
    yield speed_row("Conversations: llamacpp against Ollama", "at least 3", together, on_ollama)
    yield agreement_row("Conversations that agree between the engines", together, on_ollama)
    our_probes = probes(ours, cases, folder / "engines-llamacpp")
    ollamas_probes = probes(ollama, cases, folder / "engines-ollama")
    yield speed_row("Probes: llamacpp against Ollama", "at least 3", our_probes, ollamas_probes)

    alone = conversations(ours, cases, folder / "engines-one-at-a-time", at_once=1)
    yield agreement_row("Conversations that agree between one at a time and several", together, alone)


def compare_diagnoses(folder: Path) -> Row:
    ours = diagnosis_seconds("llamacpp", folder / "diagnosis-llamacpp")
    ollamas = diagnosis_seconds("ollama", folder / "diagnosis-ollama")
    return (
        "Diagnosing a healthy call: llamacpp against Ollama",
        "at most 0.5",
        ours / ollamas,
        f"{ours:.0f} s against {ollamas:.0f} s",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the trials")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--offering", metavar="TOOL", help="use only the cases of agents:dev that offer this tool")
    given = parser.parse_args()
    given.folder.mkdir(parents=True)  # a stored trial would be reused, and take no time
    dev = dev_cases()
    chosen = dev.having(case for case in dev if not given.offering or given.offering in case.tool_names)
    for work, target, ratio, measured in [
        *compare_engines(given.folder, given.model, chosen),
        compare_diagnoses(given.folder),
    ]:
        print(f"{work}: {ratio:.2f} ({target or 'no target'}); {measured}")
