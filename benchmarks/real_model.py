"""Speed on a real model. Each function returns its figure and what that was made of."""

import json
import time
from pathlib import Path

from langchain_ollama import ChatOllama

import toolcall_lab as lab
from plain_agent import benchmark
from toolcall_lab.backends.ollama.api import connect

TOKEN_CAP = 64


def _loaded(setup: lab.Setup) -> tuple[str, str]:
    """The server and the model's name there. The weights are in memory, and no prompt of ours is cached."""
    request = lab.Agent(setup.but(options={"num_predict": 1})).chat("Ping.").steps[0].request
    return connect().url, request["model"]


def probe_against_sampling(folder: Path, model: str, samples: int = 100) -> tuple[float, str]:
    """A call rate needs only the first reply, so no tool result is followed up."""
    setup = lab.Setup(
        model, wording="always-call", max_steps=1, options={"num_predict": TOKEN_CAP, "repeat_penalty": 1}
    )
    suite = lab.suite().where(control=False)
    seconds = []
    for measure in (
        lambda: lab.probe(setup, suite, store=folder),
        lambda: lab.run(setup, suite, samples, store=folder),
    ):
        _loaded(setup)
        began = time.perf_counter()
        assert measure()["error"].isna().all()
        seconds.append(time.perf_counter() - began)
    return seconds[1] / seconds[0], f"{seconds[0]:.1f} s against {seconds[1]:.0f} s, {model.rpartition('/')[2]}"


def against_the_blog(folder: Path, model: str, repeats: int) -> list[tuple[float, str]]:
    """The speed-up, and the share of the kit's time in which the server was working."""
    setup = lab.Setup(model, wording="relevant-only", options={"num_predict": TOKEN_CAP})
    url, name = _loaded(setup)
    run, suite = lab.run, lab.suite()
    began = time.perf_counter()
    trials = run(setup, suite, repeats, store=folder)
    ours = time.perf_counter() - began
    working = sum(step.server_seconds or 0 for trial in trials["trial"] for step in trial.steps)
    _loaded(setup)
    theirs = benchmark(ChatOllama(model=name, base_url=url, num_predict=TOKEN_CAP), repeats)
    (folder / "plain-agent.json").write_text(json.dumps(theirs))
    about = f"{repeats} repeats, {model.rpartition('/')[2]}"
    return [
        (theirs["seconds"] / ours, f"{ours:.0f} s against {theirs['seconds']:.0f} s, {about}"),
        (working / ours, f"{working:.1f} s of {ours:.1f} s, {about}"),
    ]
