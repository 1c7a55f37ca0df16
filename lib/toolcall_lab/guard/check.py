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


def chance_of(signals: dict[str, float], fitted: dict[str, Weights] | None = None) -> float:
    """Return the chance that a call with these signals is wanted."""
    fitted = fitted or built_in_weights()
    weights = fitted[WITH_LOGPROBS]
    if any(name not in signals for name in weights.keys() - {BIAS}):
        weights = fitted[WITHOUT_LOGPROBS]
    log_odds = sum(weight * signals[name] for name, weight in weights.items() if name != BIAS) + weights[BIAS]
    return 1 / (1 + math.exp(-log_odds))
