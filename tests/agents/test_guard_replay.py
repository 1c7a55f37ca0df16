"""The guard's published figures are of today's code: given the recorded replies, it does what it did."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import toolcall_lab as lab
from toolcall_lab.agents.guard.parts import Completion, Layout
from toolcall_lab.agents.guard.step import Guard
from toolcall_lab.agents.styles.guarded import settings_of
from toolcall_lab.families.family import FAMILIES
from toolcall_lab.trials.store import Store

PUBLISHED = Path(__file__).parents[2] / "data/published"
FAMILY_OF = {"SmolLM2": "chatml", "SmolLM3": "smollm3", "granite": "granite"}
RENDERED = "(under the model's own template)"


class Recorded:
    def __init__(self, step):
        self.requests = [each for each in (*step.earlier, step) if each.request]

    def render(self, messages):
        return RENDERED

    def complete(self, prompt, limit=0, stop=(), schema=None):
        if limit == 4:  # only fills a cache slot
            return Completion("")
        found = {(each.prompt, each.request["options"]["num_predict"] == 1): each for each in self.requests}
        reply = found[prompt, limit == 1]
        return Completion(reply.content, reply.top_logprobs, reply.logprobs)

    def write(self, prompt, stop=()):
        return [self.requests[-1].content if prompt.endswith(RENDERED) else self.complete(prompt).text]


@cache
def parts_of(setup):
    [family] = [FAMILIES[name] for mark, name in FAMILY_OF.items() if mark in setup.model]
    settings = settings_of(setup.guard, family)
    if wording := setup.wording and lab.wording(setup.wording):
        settings = replace(settings, instruction=wording.instruction, turns=[t.as_json() for t in wording.examples])
    return settings, Layout(family.turn.opens, family.turn.closes)


def replayed(trial):
    guard = Guard(*parts_of(trial.setup))
    messages = [each.model_dump(mode="json") for each in trial.setup.briefed(trial.case.messages)]
    for step in trial.steps:
        calls = [{"name": each.name, "arguments": each.arguments} for each in step.calls]
        try:
            decision = guard.step(Recorded(step), messages, trial.case.tools, [])
            if (list(decision.calls), "".join(decision.text)) != (calls, step.content):
                return "decides otherwise"
        except KeyError:
            return "asks otherwise"
        messages += [{"role": "assistant", "content": step.content, "calls": calls}]
        messages += [{"role": "tool", "content": each.content} for each in step.results]
    return "same"


def test_every_published_conversation_goes_as_it_went():
    (store := Store([PUBLISHED / "experiments", PUBLISHED / "fix"])).refresh()
    guarded = [each for each in store if each.setup.guard and each.kind == "sample" and each.case.tools]
    outcomes = Counter(map(replayed, guarded))  # counts, since some of the cases are sealed
    assert outcomes.keys() == {"same"} and outcomes["same"] > 1500
