"""Several servers, or Dask workers, sharing one run."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

import toolcall_lab as lab
from scripted import Reply, ideal
from toolcall_lab.cli import main
from toolcall_lab.engines.ollama import PrivateOllama
from toolcall_lab.trials.store import Store

ARMS = [lab.Setup("model", wording=name) for name in ("always-call", "relevant-only")]
HELLO = lab.suite().where(id="hello")


def assert_whole(trials, count):
    lines = sum(len(path.read_text().splitlines()) for path in Path("data/runs").glob("*.jsonl"))
    assert trials.error.isna().all() and len(trials) == lines == len(lab.load()) == count


def test_a_machine_runs_every_arm_of_its_cases_however_slow_it_is(server, other):
    other.script = lambda body: Reply("Hello there", seconds_per_token=0.02)
    trials = lab.run(ARMS, "classic", 4, host=[server.url, other.url])
    assert_whole(trials, 32)
    assert set(trials.machine) == {server.url, other.url}
    assert (trials.groupby(["case", "repeat"]).machine.nunique() == 1).all()


def test_the_command_takes_several_hosts_and_stores_no_password(server, other):
    hosts = ["--host", server.url, "--host", other.url.replace("//", "//me:secret@")]
    assert main(["run", "--model", "model", *hosts, "--repeats", "4"]) == 0
    assert other.generations and "secret" not in "".join(map(Path.read_text, Path("data/runs").iterdir()))


@pytest.mark.parametrize("part", ["weights", "server"])
def test_machines_that_differ_are_refused_before_any_trial(server, other, part):
    other.models["model"]["weights"], other.version = ("new", "0.24.0") if part == "weights" else ("model", "0.25.0")
    with pytest.raises(lab.LabError, match=f"differ in {part}"):
        lab.run("model", HELLO, 4, host=[server.url, other.url])
    assert not server.generations and not other.generations


def test_a_machine_that_is_down_or_broken_is_left_out(server, other, capsys):
    other.script = lambda body: Reply("no runner", status=500)
    assert_whole(lab.run(ARMS, HELLO, 8, host=[server.url, other.url]), 16)
    other.close()
    assert_whole(lab.run(ARMS, HELLO, 9, host=[other.url, server.url]), 18)
    assert capsys.readouterr().err.count(f"Going on without {other.url}") == 2


def test_a_case_that_fails_everywhere_is_an_error_and_spares_the_rest(server, other):
    server.script = other.script = lambda body: Reply("x", status=500) if "foobar(" in str(body) else ideal(body)
    trials = lab.run("model", "classic", 4, host=[server.url, other.url])
    assert trials[trials.error.notna()].case.tolist() == ["foobar"] * 4


def test_hosts_and_a_scheduler_do_not_mix(server):
    with pytest.raises(lab.LabError, match="either hosts or a scheduler"):
        lab.run("model", HELLO, 1, host=server.url, scheduler="tcp://127.0.0.1:1")


@pytest.fixture
def two_ollamas(small):
    servers = [PrivateOllama(), PrivateOllama()]
    yield servers
    for own in servers:
        own.stop()


def kill(ollama):
    for process in psutil.Process(ollama._watchdog.pid).children(recursive=True):
        process.kill()


def after_trials_on(monkeypatch, machines, action):
    """Acts once that many machines have each finished a trial."""
    append, seen, done = Store.append, set(), threading.Event()

    def watch(store, trial):
        stored = append(store, trial)
        seen.add(trial.machine)
        if len(seen) == machines and not done.is_set():
            done.set()
            action()
        return stored

    monkeypatch.setattr(Store, "append", watch)
    return done


BRIEF = [lab.Setup(lab.SMALL_MODEL, options={"num_predict": 3, "seed": n}) for n in (1, 2)]


@pytest.mark.ollama
def test_a_real_server_killed_mid_run_loses_nothing(two_ollamas, monkeypatch):
    killed = after_trials_on(monkeypatch, 2, lambda: kill(two_ollamas[0]))
    trials = lab.run(BRIEF, HELLO, 12, host=[own.url for own in two_ollamas])
    assert killed.is_set() and trials.machine.nunique() == 2
    assert_whole(trials, 24)


@pytest.mark.ollama
def test_a_dask_worker_and_its_server_killed_mid_run_lose_nothing(two_ollamas, monkeypatch, capsys):
    def use_ollama(url):  # in here, so that it travels whole to the workers
        os.environ["OLLAMA_HOST"] = url
        return os.getpid()

    Path("tools.py").write_text('def add(a: int) -> int:\n    "Adds."\n    return a + 1\n')
    Path("cases.csv").write_text("prompt,expect_tool\nHello!,")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client, ThreadPoolExecutor() as background:
        workers = zip(client.nthreads(), two_ollamas, strict=True)
        pids = [client.run(use_ollama, own.url, workers=[name])[name] for name, own in workers]
        for nanny in cluster.workers.values():
            nanny.status = type(nanny.status).closing_gracefully  # so that it starts no replacement
        killed = after_trials_on(monkeypatch, 2, lambda: (psutil.Process(pids[0]).kill(), kill(two_ollamas[0])))
        command = ["run", "--model", lab.SMALL_MODEL, "--suite", "cases.csv", "--tools", "tools.py", "--json"]
        command += ["--option", "num_predict=3", "seed=1", "seed=2", "--repeats", "12"]
        assert background.submit(main, [*command, "--scheduler", cluster.scheduler_address]).result(300) == 0
    assert [own["trials"] for own in json.loads(capsys.readouterr().out)["setups"]] == [12, 12]
    assert killed.is_set() and lab.load().machine.nunique() == 2
    assert_whole(lab.load(), 24)
