"""Tell the runs of one setup apart. A record names no run, so its key and its time have to."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import count

from toolcall_lab.records import Trial

PAUSE_SECONDS = 2  # less than a new command takes to start


def run_numbers(trials: Sequence[Trial]) -> list[int]:
    """From 1. Work after a pause carries on a run, unless it repeats a trial of that run."""
    sittings: list[dict[int, str]] = []
    busy_until = -math.inf
    for began, index in sorted((datetime.fromisoformat(each.started).timestamp(), n) for n, each in enumerate(trials)):
        if began > busy_until + PAUSE_SECONDS:
            sittings.append({})
        sittings[-1][index] = trials[index].key
        busy_until = max(busy_until, began + trials[index].seconds)
    keys: dict[int, set[str]] = defaultdict(set)
    numbers, first = [1] * len(trials), 1
    for sitting in sittings:
        first = next(run for run in count(first) if keys[run].isdisjoint(sitting.values()))
        for index, key in sitting.items():
            numbers[index] = next(run for run in count(first) if key not in keys[run])
            keys[numbers[index]].add(key)
    return numbers
