import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab.cli import main


def run(server, *arguments):
    return main(["run", "--host", server.url, "--repeats", "2", *arguments])


def test_json_is_one_object_with_nulls_where_nothing_ran(server, capsys):
    assert run(server, "--model", "model", "mistral-nemo: 12b", "--json") == 1
    output = capsys.readouterr()
    good, bad = json.loads(output.out)["setups"]
    fields = ["label", "trials", "errors", "pass_rate", "score"]
    assert [good[name] for name in fields] == ["model", 8, 0, 1, 1]
    assert good["classic"] == {"q1": 1, "q2": 1, "q3": 1, "q4": 1, "total": 4}
    assert [bad[name] for name in fields] == ["mistral-nemo: 12b", 0, 8, None, None]
    assert bad["classic"]["total"] is None and "Did you mean" in output.err


def test_factors_are_crossed_and_results_written(server, capsys):
    arguments = ["--model", "model", "--wording", "always-call", "--wording", "relevant-only"]
    assert run(server, *arguments, "--option", "top_k=5", "top_k=6", "--output", "out") == 0
    assert "4.00 [" in capsys.readouterr().out
    assert {body["options"]["top_k"] for body in server.generations} == {5, 6}
    assert "relevant-only" in Path("out/scores.md").read_text() and Path("out/classic.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--repeats", "0"], "repeats"),
        (["--repeats", "999999999"], "at most"),
        (["--max-steps", "0"], "max_steps"),
        (["--suite", "x"], "Unknown suite"),
    ],
)
def test_a_mistake_is_one_message(server, capsys, arguments, message):
    assert run(server, "--model", "model", *arguments) == 2
    assert message in capsys.readouterr().err and not server.generations


def test_lint_reports_findings_and_fails(capsys):
    Path("plain.jinja").write_text("{% for message in messages %}{{ message.content }}{% endfor %}")
    assert main(["lint", "plain.jinja", "--json"]) == 1
    finding = json.loads(capsys.readouterr().out)["findings"][0]
    assert (finding["rule"], finding["severity"]) == ("tools-missing", "error") and finding["message"]


def test_importing_everything_starts_and_prints_nothing():
    code = "from toolcall_lab import *; import psutil; assert not psutil.Process().children()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not list(Path().iterdir())


TIDE = {"name": "tide", "parameters": {"type": "object", "properties": {"port": {"type": "string"}}}}
NOISY = '''
import atexit, os

def tide(port: str, metres: int = 0):
    """Give the tide."""
    open("ran", "w").close()
    print("from Python \\x1b[2J")
    os.write(1, b"from below")
    atexit.register(print, "at exit")
    return 3
'''


def tidal(body, calls=lambda said: "Tide" in said):
    last = body["messages"][-1]
    return call("tide", port="Alder") if last["role"] == "user" and calls(last["content"]) else Reply("Calm.")


@pytest.fixture
def own(server, capsys):
    """Runs the command on a user's files, and gives its status and its JSON."""
    Path("tools.json").write_text(json.dumps([TIDE]))
    rows = [*(f"Tide {n}?,tide" for n in range(8)), *(f"Morning {n}!," for n in range(8))]
    Path("cases.csv").write_text("\n".join(["prompt,expect_tool", *rows]))
    server.script = tidal

    def command(*arguments):
        files = ["--model", "model", "--suite", "cases.csv", "--tools", "tools.json"]
        status = main(["run", "--host", server.url, "--repeats", "1", "--json", *files, *arguments])
        return status, json.loads(capsys.readouterr().out or "null")

    return command


def test_system_prompts_come_from_text_and_files(server, capsys):
    Path("a.txt").write_text(" From a file.\n")
    assert run(server, "--model", "model", "--system", "a.txt", "Hi", "--system-file", "a.txt", "--json") == 0
    output = capsys.readouterr()
    assert [row["label"] for row in json.loads(output.out)["setups"]] == ["system=a.txt", "system=Hi", "a.txt"]
    assert {body["messages"][0]["content"] for body in server.generations} == {"a.txt", "Hi", " From a file.\n"}
    assert output.err.count("use --system-file") == 1


def test_a_run_counts_what_it_reused(own):
    assert [own(*more)[1]["reused"] for more in ([], [], ["--fresh"])] == [0, 16, 0]


@pytest.mark.parametrize("prompt", ["It's $HOME", "-1\nand a second line"])
def test_a_failure_s_command_repeats_its_request(server, capsys, prompt):
    turns = [("system", "Logged."), ("user", "Hi"), ("assistant", "Hello"), ("user", prompt), ("assistant", "No.")]
    log = {"messages": [{"role": role, "content": text} for role, text in turns], "tools": [TIDE]}
    Path("log.jsonl").write_text(json.dumps(log))
    server.script = lambda body: tidal(body, lambda said: said != "Hi")
    arguments = ["--model", "model", "--suite", "log.jsonl", "--system", "Mine.", "--option", "top_k=5", "--json"]
    assert run(server, *arguments) == 0
    [failure] = json.loads(capsys.readouterr().out)["failures"]
    assert (failure["prompt"], failure["expected"], failure["times"]) == (prompt, "no call", 2)
    assert failure["came"].startswith('tide {"port": "Alder"}')
    sent = server.generations[-1]
    server.generations.clear()
    assert main([*shlex.split(failure["diagnose"])[1:], "--samples", "2"]) == 0
    again = server.generations[0]
    assert (again["messages"], again["tools"], again["options"]["top_k"]) == (sent["messages"], sent["tools"], 5)


def test_the_ending_shows_failures_and_losses_as_plain_text(server, capsys):
    bounded = {"port": {"type": "string"}, "days": {"type": "integer", "maximum": 7}}
    Path("tools.json").write_text(json.dumps([TIDE | {"parameters": {"type": "object", "properties": bounded}}]))
    Path("cases.csv").write_text("prompt,expect_tool\nTide?,tide\nCafé?,tide\nBroken?,", encoding="cp1252")
    replies = {"Tide?": call("tide", days=3), "Café?": Reply("\x1b[2Jgone"), "Broken?": Reply("\x1b]0;x\a", status=500)}
    server.script = lambda body: replies[body["messages"][-1]["content"]]
    host = server.url.replace("//", "//me:secret@")
    files = ["--tools", "tools.json", "--suite", "cases.csv", "--encoding", "cp1252"]
    assert main(["run", "--model", "model", "--host", host, "--repeats", "1", *files]) == 1
    out, err = capsys.readouterr()
    assert "\x1b" not in out + err and "secret" not in out + err and r"\x1b]0;x\x07" in err
    assert r"\x1b[2Jgone" in out and "--host URL --tools tools.json --say 'Café?' --expect tide" in out
    assert re.search(r"made up\n.*\n.*days +1", out) and "tide.days.maximum" in err


def test_tools_alone_get_small_talk_and_the_store_gives_a_report(server, capsys):
    Path("tools.py").write_text(NOISY)
    server.script = lambda body: tidal(body, bool)
    assert run(server, "--model", "model", "--tools", "tools.py", "--sample", "2", "--dry-tools") == 0
    assert "unwanted-call" in capsys.readouterr().out and not Path("ran").exists()
    assert run(server, "--model", "model", "--tools", "tools.py", "--suite", "classic") == 2
    assert main(["report", "--out", "page.html", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["trials"] == 4 and "unwanted-call" in Path("page.html").read_text()


def test_a_tool_that_prints_leaves_the_json_whole(server):
    Path("tools.py").write_text(NOISY)
    server.script = lambda body: tidal(body, bool)
    arguments = ["run", "--model", "model", "--host", server.url, "--tools", "tools.py", "--json"]
    Path("cases.csv").write_text("prompt,expect_tool\nTide?,tide")
    arguments += ["--suite", "cases.csv"]
    code = "from toolcall_lab.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *arguments, "--repeats", "1"], capture_output=True, text=True)
    assert json.loads(done.stdout)["setups"][0]["trials"] == 1 and "\x1b" not in done.stderr
    assert re.search("Real tools will be executed: tide.*from Python.*from below.*at exit", done.stderr, re.S)


@pytest.mark.parametrize(
    ("expected", "reason"), [('"{""port"": ""Birch""}",', "wrong-arguments"), (",three", "result-not-used")]
)
def test_a_failure_s_command_keeps_its_checks_and_stays_out_of_the_report(own, capsys, expected, reason):
    Path("tools.json").write_text(json.dumps([TIDE | {"result": "three"}]))
    Path("cases.csv").write_text("prompt,expect_tool,expect_args,expect_text" + f"\nTide?,tide,{expected}" * 2)
    [failure] = own()[1]["failures"]
    assert main([*shlex.split(failure["diagnose"])[1:], "--samples", "2", "--json"]) == 0
    diagnosis = json.loads(capsys.readouterr().out)
    assert diagnosis["cause"] != "none" and reason == failure["reason"] and reason in str(diagnosis["evidence"])
    with pytest.warns(match="no store at"):
        assert main(["report", "--store", "data/runs", "absent", "--out", "page.html", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["trials"] == 1


def test_a_graph_with_no_suite_meets_small_talk(server):
    graph = f"create_agent(ChatOllama(model='model', base_url='{server.url}'), [tide])"
    imports = "from langchain.agents import create_agent\nfrom langchain_ollama import ChatOllama"
    Path("agent.py").write_text(f"{imports}{NOISY}graph = {graph}")
    server.script = tidal
    assert main(["run", "--model", "python:agent.py:graph", "--sample", "1", "--repeats", "1"]) == 0
    assert set(lab.load().suite) == {"small-talk"}


def test_a_gate_and_a_report_need_no_notebook_packages(server):
    absent = "import sys; sys.modules.update(dict.fromkeys(['IPython', 'ipywidgets', 'nbformat', 'papermill']))"
    gate = ["run", "--model", "model", "--host", server.url, "--repeats", "1", "--fail-under", "0.5"]
    commands = f"sys.exit(main({gate}) or main(['report', '--out', 'page.html']))"
    code = f"{absent}; import toolcall_lab.cli.batch; from toolcall_lab.cli import main; {commands}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0 and "Gate passed" in done.stdout, done.stderr
