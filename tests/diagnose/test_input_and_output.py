"""What a diagnosis takes and refuses, and what it prints and writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import toolcall_lab as lab
from diagnose.tide_tool import ASK, CALL, TIDE, failing_when
from scripted import Reply
from toolcall_lab.cli import main


def test_a_missing_model_or_a_timeout_is_an_error(server, diagnose):
    with pytest.raises(lab.LabError, match="Check the name"):
        diagnose(*ASK, model="absent")
    server.script = lambda body: Reply("word " * 500, seconds_per_token=0.02)
    with pytest.raises(lab.Outage, match="Timeout"):
        diagnose(*ASK, timeout=0.05)


def test_markup_stays_text_in_the_page_and_the_reproduction(server, diagnose):
    server.script = lambda body: Reply(f"<script>``` {CALL}")
    found = diagnose("<b>Tide?</b> ```", "tide_height")
    assert found.cause == "parser" and "````python" in found.reproduction
    assert "<script>" not in found._repr_html_() and "<script>" in str(found)


def test_the_command_prints_one_object_and_resumes(server, capsys):
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1)
    Path("tools.json").write_text(json.dumps([TIDE]))
    command = ["diagnose", "--model", "model", "--host", server.url, "--tools", "tools.json", "--say", "Tide at Alder?"]
    assert main([*command, "--expect", "tide_height", "--json"]) == 0
    report, asked = json.loads(capsys.readouterr().out), len(server.generations)
    assert report["cause"] == "sampler" and report["evidence"] and report["advice"]
    assert main([*command, "--expect", "tide_height"]) == 0
    assert capsys.readouterr().out.startswith("Cause: sampler") and len(server.generations) == asked
    assert "/api/chat" in Path("data/runs/reproduction.md").read_text()
    assert main([*command, "--expect", "tide"]) == 2 and "one of tide_height" in capsys.readouterr().err


@pytest.mark.parametrize("checks", [{"prompt": "Hi"}, {"max_steps": 0}, ["expect_text"]])
def test_wrong_checks_are_refused(diagnose, checks):
    with pytest.raises(lab.LabError, match="The check"):
        diagnose(*ASK, checks=checks)


def test_the_reproduction_posts_the_recorded_request_under_its_template(server, diagnose):
    server.script = lambda body: Reply(CALL)
    found = diagnose(*ASK, model=lab.Setup("model", template="hermes"))
    recorded = server.generations[0]
    server.script = lambda body: Reply("Hi.", done_reason=None)  # in one chunk, since the script asks for no stream
    script = found.reproduction.split("```python")[1].rstrip("`\n")
    subprocess.run([sys.executable, "-c", script], env={"SERVER": server.url}, check=True)
    posted = server.generations[-1]
    assert posted["model"] == "reproduction" and server.template_of(posted) == server.template_of(recorded)
    for field in ("messages", "tools", "options"):
        assert posted[field] == recorded[field]
