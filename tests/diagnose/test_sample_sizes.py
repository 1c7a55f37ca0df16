"""How many trials a diagnosis takes, and what it makes of few."""

import re
from itertools import groupby

import pandas as pd
import pytest

import toolcall_lab as lab
from diagnose.tide_tool import ASK, failing_when, text, whole_replies
from scripted import Reply, call


@pytest.mark.parametrize("request_", [ASK, ("Morning!", "no-call")])
def test_a_healthy_stack_gives_no_finding(diagnose, request_):
    found = diagnose(*request_)
    assert (found.cause, found.reproduction) == ("none", "") and "12 of 12 (1.00 [0.76, 1.00])" in text(found)


def test_the_probe_spares_sampling_a_change_that_moves_nothing(server, diagnose):
    server.script = lambda body: Reply("No.", top={"No": -0.01, "<": -5})
    found = diagnose(*ASK, samples=2)
    worded = found.interventions.query("factor == 'wording'")
    assert found.cause == "model" and (worded.n == 0).all() and (worded.probe < 0.1).all() and len(worded) == 2


def test_a_clear_wrong_decision_takes_few_requests_and_leads_with_what_to_do(server, diagnose, capsys):
    def script(body):
        is_eager = lab.wording("always-call").instruction in server.template_of(body)
        if is_eager or "tide" in body["messages"][-1]["content"]:
            return (
                Reply(raw="<", top={"<": 0}) if body["options"]["num_predict"] == 1 else call("tide_height", port="x")
            )
        return Reply("Hi.", top={"Hi": 0})

    server.script = script
    found = diagnose("Morning!", model=lab.Setup("model", wording="always-call"))
    assert str(found).startswith("Cause: wording\nWhat to do: Use the wording relevant-only. It says")
    # Besides the whole replies: nine first tokens of each wording, and four probes.
    assert whole_replies(server) == 3 and len(server.generations) <= 3 + 2 * 9 + 4
    # Each change of prompt has a real server read it anew.
    assert len(list(groupby(body["model"] for body in server.generations))) == 2
    assert not any("[" in line for line in str(found).splitlines() if "p = " in line or "cures" in line)
    assert re.search(r"Change 2 of \d.*draw \d+ of up to \d+ .*up to \d\d:\d\d left", capsys.readouterr().err)


def test_a_healthy_request_on_a_slow_server_ends_after_three_conversations(server, diagnose, monkeypatch):
    monkeypatch.setattr(lab.Trial, "seconds", 10)
    server.script = lambda body: Reply("Hi.", top={"Hi": 0})
    found = diagnose("Morning!")
    assert found.cause == "none" and "24 of 24" in text(found) and "3 of 3" in text(found)
    assert whole_replies(server) == 3


def test_nine_in_ten_against_eight_in_ten_is_inconclusive(server, diagnose):
    counts = {}

    def mostly_right(body):
        if body.get("top_logprobs"):  # the probe, which gets no reading here
            return Reply("Hi.")
        arm = str([body["model"], body["messages"][0], body["options"] | {"seed": 0}])
        counts[arm] = counts.get(arm, 0) + 1
        return call("tide_height", port="x") if counts[arm] % (5 if len(counts) == 1 else 10) == 0 else Reply("Hi.")

    server.script = mostly_right
    found = diagnose("Morning!", samples=10)
    assert found.cause == "undetermined" and "8 of 10" in text(found) and "inconclusive" in found.advice
    rows = [(name, "hi", n, n < good) for name, good in [("a", 8), ("b", 9)] for n in range(10)]
    assert (
        lab.compare(pd.DataFrame(rows, columns=["setup", "case", "repeat", "passed"]), "a").verdict[0] == "inconclusive"
    )


def test_a_change_that_keeps_failing_is_given_up_after_three_conversations(server, diagnose):
    server.script = lambda body: Reply("High.")
    found = diagnose(*ASK)
    assert found.cause == "model" and found.interventions.n[0] == 9 and set(found.interventions.n[1:]) == {3}


@pytest.mark.parametrize(("failures", "cause"), [(6, "undetermined"), (12, "sampler")])
def test_a_change_with_no_failure_cures_only_if_chance_cannot_explain_that(server, diagnose, failures, cause):
    seeds = []

    def fails_on_the_first_seeds(body):
        options = body["options"]
        if options["num_predict"] == 1 or len(body["messages"]) > 1 or options["repeat_penalty"] == 1:
            return False
        if options["seed"] not in seeds:
            seeds.append(options["seed"])
        return options["seed"] in seeds[:failures]

    server.script = failing_when(fails_on_the_first_seeds)
    assert diagnose(*ASK, samples=6).cause == cause


def test_a_change_that_ends_two_failures_in_three_is_tested_again_and_said_to_help(server, diagnose):
    without_penalty = []

    def fails(body):
        options = body["options"]
        if options["num_predict"] == 1 or options["repeat_penalty"] > 1:
            return True
        if body["messages"][-1]["content"] != ASK[0]:
            return False
        without_penalty.append(body)
        return len(without_penalty) % 3 == 0

    server.script = failing_when(fails)
    found = diagnose(*ASK)
    assert found.cause == "sampler" and "only part of the failures" in found.advice
    assert "16 of 24 replies are right, against 0 of 24" in text(found)
