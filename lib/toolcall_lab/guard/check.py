"""The fitted model that turns a call's signals into the chance that the call is wanted.

It is a logistic regression. weights.json holds its weights, which `make guard` fits on stored drafts.
"""

import json
import math
from functools import cache
from pathlib import Path

Weights = dict[str, float]  # by the name of a signal, with BIAS
BIAS = "bias"
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WITH_LOGPROBS = "with log-probabilities"
WITHOUT_LOGPROBS = "without log-probabilities"


@cache
def built_in_weights() -> dict[str, Weights]:
    """Return the weights for a server that gives log-probabilities, and those for one that does not."""
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def chance_of(signals: dict[str, float]) -> float:
    """Return the chance that a call with these signals is wanted."""
    inputs = signals | {BIAS: 1.0}
    weights = built_in_weights()[WITH_LOGPROBS]
    if weights.keys() - inputs.keys():
        weights = built_in_weights()[WITHOUT_LOGPROBS]
    log_odds = sum(weight * inputs[name] for name, weight in weights.items())
    return 1 / (1 + math.exp(-log_odds))


def doubted(chance: float, doubt: float) -> float:
    """Return the chance whose odds are `doubt` times lower."""
    return chance / (chance + (1 - chance) * doubt)
