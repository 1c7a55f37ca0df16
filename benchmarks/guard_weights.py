"""Fit the weights of the guard's check to the published drafts, and write them where the guard reads them."""

import json
from pathlib import Path

import toolcall_lab as lab
from toolcall_lab.guard.check import WEIGHTS_FILE

DRAFTS = Path(__file__).parent.parent / "data/published/drafts"

if __name__ == "__main__":
    calls = lab.drafted_calls(lab.load(DRAFTS))
    weights = json.dumps(lab.fit_check(calls), indent=2)
    WEIGHTS_FILE.write_text(weights + "\n", encoding="utf-8")
    print(weights)
    print(lab.left_out(calls).round(2).to_string(index=False))
