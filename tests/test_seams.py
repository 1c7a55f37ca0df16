"""A new server is one file, a new family is one data file, and a step may hold several requests."""

import re
import subprocess
import sys
from pathlib import Path
from shutil import copytree

import pytest

import toolcall_lab as lab
from toolcall_lab.agent.styles import STYLES, Chat

LIBRARY = Path(lab.__file__).parent
BACKEND = """
from toolcall_lab.backends.base import Backend, Description
from toolcall_lab.records import Step


class Echo(Backend):
    prefix, title = "echo:", "an echo"

    def describe(self):
        return Description("echo", weights=self.model, server="echo 1")

    def chat(self, messages, tools, options, on_text):
        return Step(request={"tools": tools}, content=messages[-1].content)


BACKEND = Echo
"""
FAMILY = """
about: Made up.
signs: [["<<turn>>"]]
turn: {opens: "<<turn>>ROLE\\n", closes: "<<over>>"}
stops: ["<<over>>"]
calls: {format: hermes, marker: "<<use>>", before: "<<use>>[", between: ", ", after: "]"}
"""
PROGRAM = """
import sys
import toolcall_lab as lab

hello = lab.suite().where(id="hello")
assert lab.run("echo:any", hello, 1).answer[0] == "Hello!"
assert lab.diagnose("echo:any", hello.cases[0].tools, "Use foobar.", "foobar", samples=2).cause == "undetermined"

assert lab.parse_calls('<<use>>[{"name": "f", "arguments": {}}]', "hermes").calls[0].name == "f"
source = "<<turn>>Write <<use>>[...]. {{ tools | tojson }}{{ messages | tojson }}<<over>>"
template = lab.Template(name="new", source=source, language="jinja")
stack = lab.Agent(lab.Setup("model", template=template), host=sys.argv[1]).stack
assert (stack.marker, stack.options["stop"]) == ("<<use>>", ["<<over>>"])
assert "marker-mismatch" in [finding.rule for finding in lab.lint(template)]
"""


def test_a_server_and_a_family_are_one_new_file_each(server):
    copy = copytree(LIBRARY, Path("toolcall_lab"))
    (copy / "backends/echo_backend.py").write_text(BACKEND)
    (copy / "families/data/made-up.yaml").write_text(FAMILY)
    done = subprocess.run([sys.executable, "-c", PROGRAM, server.url], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "test", [r'startswith\(\(?"(openai|llamacpp|ollama )', r"(?<!for )agent (==|!=|in) ", r"isinstance\(.*Backend"]
)
def test_no_code_asks_what_a_server_or_a_style_is(test):
    assert not [path.name for path in LIBRARY.rglob("*.py") if re.search(test, path.read_text())]


def test_a_step_of_two_requests_is_one_step_and_is_stored_whole(server, monkeypatch):
    class ThinksTwice(Chat):
        def ask(self, *arguments):
            first = super().ask(*arguments).model_copy(update={"content": "A draft", "seconds": 100})
            return super().ask(*arguments).model_copy(update={"earlier": (first,)})

    monkeypatch.setitem(STYLES, "chat", ThinksTwice)
    lab.run(lab.Setup("model", max_steps=2), lab.suite().where(id="foobar"), 1, host=server.url)
    row = lab.load().iloc[0]
    assert row.passed and len(server.generations) == 4 and row.seconds >= 200
    assert [request.request for step in row.trial.steps for request in (*step.earlier, step)] == server.generations
    assert repr(lab.transcript(row)).count("A draft") == 2
