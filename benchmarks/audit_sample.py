"""Print the conversations of the judge's audit as JSON Lines, with no verdict, no expected text and no model's name."""

import json
from pathlib import Path

import toolcall_lab as lab
from toolcall_lab.records import Json

DATA = Path(__file__).parent.parent / "data"
OF_EACH_VERDICT = 50
SEED = 0


def sample() -> list[lab.Trial]:
    """Draw as many passes as failures from the primary comparisons of wording. Their order gives nothing away."""
    wording = lab.Experiment.load(DATA / "experiments/study.yaml").where(primary=True, factor="wording")
    trials = wording.run(store=[DATA / "published/study", DATA / "published/drafts"], offline=True).trials()
    drawn = trials.groupby("passed").sample(OF_EACH_VERDICT, random_state=SEED)
    return sorted(drawn.trial, key=lambda trial: trial.key)


def blind(trial: lab.Trial) -> Json:
    """Return what somebody needs to judge the conversation afresh."""
    earlier = [message.model_dump(exclude_defaults=True) for message in trial.case.history]
    turns = [
        {"model": step.raw, "ended": step.stop_reason, "results": [result.content for result in step.results]}
        for step in trial.steps
    ]
    return {
        "key": trial.key,
        "tools": trial.case.tools,
        "earlier": earlier,
        "user": trial.case.prompt,
        "turns": turns,
        "shown_to_user": trial.answer,
    }


if __name__ == "__main__":
    for each in sample():
        print(json.dumps(blind(each), ensure_ascii=False))
