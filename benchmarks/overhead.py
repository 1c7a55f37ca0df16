"""The kit's own cost, on scripted servers. Each function returns its figure and what that was made of."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import toolcall_lab as lab

HERE = Path(__file__).parent
PROMPTS = ["foobar", "arithmetic", "hello"]


@contextmanager
def scripted(latency: float = 0) -> Iterator[str]:
    """The tests' server, in a process of its own."""
    command = [sys.executable, str(HERE.parent / "tests/scripted.py"), str(latency)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        yield process.stdout.readline().strip()


def _trials_per_second(hosts: list[str], repeats: int, folder: Path) -> float:
    suite = lab.suite().where(id=PROMPTS)
    lab.run("model", suite, 2, host=hosts, store=folder / "warm-up")
    began = time.perf_counter()
    trials = lab.run("model", suite, repeats, host=hosts, store=folder / "timed")
    assert lab.summary(trials)["pass_rate"][0] == 1
    return len(trials) / (time.perf_counter() - began)


def against_inspect(folder: Path, python: str, repeats: int = 200) -> tuple[float, str]:
    with scripted() as url:
        ours = _trials_per_second([url], repeats, folder)
        command = [python, str(HERE / "inspect_task.py"), url, str(repeats), str(folder / "inspect")]
        theirs = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1])
    return ours / theirs, f"{ours:.0f} against {theirs:.0f} trials a second, over {3 * repeats} trials"


def four_servers(folder: Path, repeats: int = 48, latency: float = 0.2) -> tuple[float, str]:
    with ExitStack() as servers:
        urls = [servers.enter_context(scripted(latency)) for _ in range(4)]
        one, four = (_trials_per_second(urls[:count], repeats, folder / str(count)) for count in (1, 4))
    return four / one, f"{four:.1f} against {one:.1f} trials a second, at {latency} s a request"


def large_store(folder: Path) -> tuple[float, str]:
    measured = []
    with scripted() as url:
        seeds = lab.run("model", lab.suite("everyday").sample(100), 1, host=url, store=folder / "seeds")["trial"]
        for repeats in (100, 1000):
            _write_store(folder / str(repeats), list(seeds), repeats)
            command = [sys.executable, __file__, url, str(folder / str(repeats)), str(repeats)]
            measured.append(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))
    (small, _), (large, megabytes) = measured
    return large / small, f"{large:.1f} s against {small:.1f} s, in {megabytes:.0f} MB at the peak"


def _write_store(folder: Path, seeds: list[lab.Trial], repeats: int) -> None:
    """No two replies are the same, as with a real model."""
    folder.mkdir()
    with (folder / "trials.jsonl").open("w") as file:
        for trial in seeds:
            fields = {"format": 1, **trial.model_dump(mode="json")}
            step = fields["steps"][-1]
            for repeat in range(repeats):
                step["content"] = step["raw"] = f"This is reply {repeat} to {trial.case.id}, of an ordinary length."
                fields["repeat"] = fields["seed"] = step["request"]["options"]["seed"] = repeat
                file.write(json.dumps(fields) + "\n")


def _resume(url: str, folder: str, repeats: str) -> None:
    suite, run, summary = lab.suite("everyday").sample(100), lab.run, lab.summary  # imports are not timed
    began = time.perf_counter()
    table = summary(run("model", suite, int(repeats), host=url, store=folder))
    seconds = time.perf_counter() - began
    assert table["trials"][0] == 100 * int(repeats) and len(list(Path(folder).iterdir())) == 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([seconds, peak / 1e6]))


if __name__ == "__main__":
    _resume(*sys.argv[1:])
