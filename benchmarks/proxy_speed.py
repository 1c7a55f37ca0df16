"""What the proxy adds to a request, and whether many streams at once come through whole. The server is scripted."""

import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

import toolcall_lab as lab

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scripted import Reply, Scripted

REQUESTS = 1000
STREAMS = 100
WORDS = 200  # in each stream
SECONDS_PER_WORD = 0.02


@contextmanager
def running(record: Path | None) -> Iterator[tuple[Scripted, str]]:
    """Yield a scripted server, and the address of the `proxy` command in front of it."""
    server = Scripted()
    command = [str(Path(sys.executable).with_name("toolcall-lab")), "proxy", "--host", server.url, "--port", "0"]
    command += ["--json", *(["--record", str(record)] if record else [])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as proxy:
        try:
            assert proxy.stdout
            yield server, json.loads(proxy.stdout.readline())["url"]
        finally:
            proxy.terminate()
            server.close()


def added_milliseconds(record: Path | None) -> tuple[float, str]:
    """Time the same request, with ten tools, directly and through the proxy in turn."""
    case = max(lab.suite("agents:dev"), key=lambda case: len(case.tools))
    body = {"model": "model", "messages": [{"role": "user", "content": case.prompt}], "tools": case.tools}
    with running(record) as (server, proxy_url), httpx.Client() as client:
        times: dict[str, list[float]] = {server.url: [], proxy_url: []}
        for _ in range(REQUESTS):
            for url, taken in times.items():
                began = time.perf_counter()
                client.post(f"{url}/v1/chat/completions", json=body).raise_for_status()
                taken.append(1000 * (time.perf_counter() - began))
    direct, proxied = times.values()
    added = [after - before for before, after in zip(direct, proxied, strict=True)]
    slowest = statistics.quantiles(added, n=100)[-1]
    return statistics.median(added), f"on {statistics.median(direct):.1f} ms; the 99th percentile is {slowest:.1f} ms"


def whole_streams(record: Path) -> tuple[float, str]:
    """Count the streams that reach their client, and the record, with all their own words in order."""
    all_open = threading.Barrier(STREAMS, timeout=60)

    def text_for(model: str) -> str:
        return " ".join(f"{model}-{number}" for number in range(WORDS))

    def reply(body: dict) -> Reply:
        all_open.wait()
        return Reply(text_for(body["model"]), seconds_per_token=SECONDS_PER_WORD)

    def is_whole(model: str) -> bool:
        with client.stream("POST", f"{proxy_url}/api/chat", json={"model": model, "messages": []}) as response:
            words = [json.loads(line)["message"]["content"] for line in response.iter_lines()]
        return "".join(words) == text_for(model)

    with running(record) as (server, proxy_url), httpx.Client(timeout=60) as client:
        server.script = reply
        began = time.perf_counter()
        with ThreadPoolExecutor(STREAMS) as pool:
            received = sum(pool.map(is_whole, [f"m{number}" for number in range(STREAMS)]))
        seconds = time.perf_counter() - began
    exchanges = map(json.loads, record.read_text().splitlines())
    recorded = sum(each["reply"]["message"]["content"] == text_for(each["request"]["model"]) for each in exchanges)
    return received, f"{recorded} recorded whole; {seconds:.1f} s, of which {WORDS * SECONDS_PER_WORD:g} are pauses"


def measure(folder: Path) -> Iterator[tuple[str, str, float, str]]:
    """Yield a row of the speed table for each figure."""
    yield "Milliseconds that the proxy adds", "under 5", *added_milliseconds(None)
    yield "Milliseconds that it adds as it records", "under 5", *added_milliseconds(folder / "timed.jsonl")
    yield f"Whole streams of {STREAMS} at once", str(STREAMS), *whole_streams(folder / "streams.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(Path(scratch)):
            print(*row, sep=" | ")
