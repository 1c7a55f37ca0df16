"""Check a cure on a counter-prompt: a message that needs the opposite decision.

A change after which the model never calls, or always calls, would end the symptom and cure nothing.
"""

import math
from dataclasses import replace

from toolcall_lab.diagnose.arms import Arm
from toolcall_lab.diagnose.samples import DECISIONS, Limits, TrialSource
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.records import Call, Case, Json, Setup
from toolcall_lab.trials.runner import Runner

GREETING = "Good evening!"
CONVINCING_PASSES = 4
_EXAMPLE_VALUES = {"integer": 3, "number": 3, "boolean": True}


def check_counter_prompt(subject: Subject, arm: Arm) -> tuple[bool, str]:
    """Return whether the model still makes the opposite decision under a change, and a sentence of evidence."""
    if not subject.case.tools:
        return True, "Not checked: whether a needed call is still made, since the request offers no tool."
    if _would_act_on_made_up_request(subject):
        return True, (
            f"Not checked: whether {arm.change} silences your agent, which would really act on a request. "
            "Give a harmless one as --counter-prompt."
        )
    # The user never agreed to the calls that this prompt leads to, so no real tool runs.
    runner = Runner(replace(subject.source.runner.settings, dry_tools=True))
    source = replace(subject.source, runner=runner, suite=runner.as_run([], subject.source.suite))

    case = _counter_case(arm.case, subject.counter_prompt)
    decision = "a call" if case.needs_call else "no call"
    found = f"With {arm.change}, {case.prompt!r} gets {decision} at a rate of"
    rate = _rate_right(source, arm.setup, case, subject.samples)
    if rate > 0.5:
        return True, f"{found} {rate:.2f}."

    # The model may never have done well on this prompt, so measure it before the change too.
    before = _rate_right(source, subject.setup, _counter_case(subject.case, subject.counter_prompt), subject.samples)
    holds_up = rate > before / 2 or rate >= before
    return holds_up, f"{found} {rate:.2f}; it was {before:.2f}."


def _would_act_on_made_up_request(subject: Subject) -> bool:
    """Say whether the kit would ask for a tool, in words of its own, an agent whose calls it cannot stop."""
    if subject.counter_prompt or subject.case.needs_call or subject.access.sends_requests:
        return False
    # The kit sees an agent's calls before they run only if it offers its tools to a LangChain model.
    first = subject.source.trial(subject.setup, subject.case)
    return "tools" not in first.steps[0].request


def _rate_right(source: TrialSource, setup: Setup, case: Case, size: int) -> float:
    """Return the rate of right decisions: from the first token's probabilities if possible, or else by sampling."""
    probed = source.probe(setup, case)
    if not math.isnan(probed):
        return probed
    sample = source.sample(setup, case, DECISIONS, Limits(size, passes=CONVINCING_PASSES))
    return 1 - sample.failure_rate


def _counter_case(case: Case, prompt: str) -> Case:
    """Make the opposite of a case, under its system prompt: by default a greeting, or a request for the first tool."""
    system = tuple(message for message in case.history if message.role == "system")
    shared: Json = {"id": "counter", "suite": case.suite, "history": system, "max_steps": 1}
    if case.needs_call:
        return Case(prompt=prompt or GREETING, **shared)
    function = case.tools[0]["function"]
    return Case(prompt=prompt or _request_for(function), expect_calls=(Call(name=function["name"]),), **shared)


def _request_for(function: Json) -> str:
    """Ask for a tool with example values, as in "Please use tide_height(port='Alder')."."""
    schema = function.get("parameters", {})
    arguments = []
    for name in schema.get("required", []):
        entry = schema.get("properties", {}).get(name, {})
        example = _EXAMPLE_VALUES.get(str(entry.get("type")), "Alder")
        value = entry.get("enum", [example])[0]
        arguments.append(f"{name}={value!r}")
    return f"Please use {function['name']}({', '.join(arguments)})."
