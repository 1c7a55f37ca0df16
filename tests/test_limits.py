"""Files that would never end are refused, by the whole command under a cap on memory and time."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import call
from toolcall_lab.prompts import jinja

LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
DOUBLING = "{% set n = namespace(x='x') %}{% for a in range(99) %}{% set n.x = n.x ~ n.x %}{% endfor %}{{ n.x }}"


def aliases(form):
    return "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {form % (f'*a{n}, ' * 9)}\n" for n in range(30))


def tool(definitions, start="#/$defs/0"):
    parameters = {"type": "object", "properties": {"x": {"$ref": start}}, "$defs": definitions}
    return {"name": "tree", "parameters": parameters}


def tangle(size):
    return {str(n): {"properties": {str(m): {"$ref": f"#/$defs/{m}"} for m in range(size)}} for n in range(size)}


FILES = {
    "LOOP.JINJA": LOOP,
    "doubling.jinja": DOUBLING,
    "wide.jinja": "{{ 'x' | center(10 ** 10) }}",
    "long.jinja": "{{ 'x' * 10 ** 8 }}",
    "merges.yaml": aliases("{<<: [%s]}") + "cases: [*a30]",
    "lists.yaml": aliases("[%s]"),
    "itself.yaml": "instruction: &a [*a]",
    "texts.yaml": f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 2000}]",
    "tangle.json": json.dumps([tool(tangle(14))]),
}
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from toolcall_lab.cli import main
for command in json.loads(sys.argv[1]):
    print("=====", main(command), flush=True)
"""


def test_each_command_names_its_limit(server):
    for name, text in FILES.items():
        Path(name).write_text(text)
    run = ["run", "--model", "model", "--host", server.url]
    commands = [
        [*run, "--template", "LOOP.JINJA"],
        *(["lint", name] for name in ("doubling.jinja", "wide.jinja", "long.jinja")),
        [*run, "--suite", "merges.yaml"],
        *([*run, "--wording", name] for name in ("lists.yaml", "itself.yaml", "texts.yaml")),
        ["batch", "lists.yaml"],
        [*run, "--suite", "small-talk", "--tools", "tangle.json"],
    ]
    printed = subprocess.run(
        [sys.executable, "-c", CAPPED, json.dumps(commands)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each of its threads reserves memory
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=True,
    ).stdout
    *answers, _ = printed.split("=====")
    assert [" the limit of " in answer for answer in answers] == [True] * len(commands), printed
    assert re.findall(r"===== (\d)", printed) == ["1" if command[0] == "lint" else "2" for command in commands]
    assert not server.generations


def test_other_templates_render_after_one_was_stopped():
    for attempt in (
        jinja.render,
        lambda source: lab.repair_template(lab.Template(name="t", source=source, language="jinja")),
    ):
        with pytest.raises(jinja.Unbounded):
            attempt(DOUBLING)
    assert jinja.render("{{ text }}", text="é\r\n\ud800") == "é\r\n\ud800"


def test_a_recursive_schema_is_offered_as_it_is():
    for recursive in (tool(tangle(3)), tool({}, "#")):
        assert lab.suite(tools=[recursive]).cases[0].tools[0]["function"] == recursive


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        ({"0": {"anyOf": [{"$ref": "#/$defs/1"}]}, "1": {"$ref": "#/$defs/0"}}, "leads only back to itself"),
        ({str(n): {"$ref": f"#/$defs/{n + 1}"} for n in range(2000)}, "limit of"),
        ({}, "not within the schema"),
        ({"0": {"$ref": "other.json#/$defs/0"}}, "not within the schema"),
    ],
)
def test_a_reference_that_leads_nowhere_is_refused(definitions, message):
    with pytest.raises(lab.LabError, match=message):
        lab.suite(tools=[tool(definitions)])


def test_a_tangled_schema_is_refused_wherever_it_enters():
    tangled = {"type": "function", "function": tool(tangle(14))}
    for enter in (
        lambda: lab.Suite([lab.Case(prompt="Hi", tools=[tangled])]),
        lambda: lab.make_tool(lambda x=None: x, description="A tree.", **tangled["function"]),
    ):
        with pytest.raises(lab.LabError, match="limit of 50,000 values"):
            enter()


def test_a_slow_result_that_never_ends_stops_the_whole_run(server, monkeypatch):
    def follow():
        """Follows a log."""
        while True:
            time.sleep(0.01)
            yield "a line"

    monkeypatch.setattr("toolcall_lab.tools.results.MAX_RESULT_SECONDS", 0.1)
    server.script = lambda body: call("follow")
    setups = [lab.Setup("model", options={"temperature": each}) for each in (0, 1)]
    with pytest.raises(lab.LabError, match="that follow returns must end"):
        lab.run(
            setups, lab.Suite([{"prompt": "Go", "expect_calls": [{"name": "follow"}]}], [follow]), 3, host=server.url
        )
    assert len(server.generations) == 1


def test_a_long_yaml_file_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.delattr("toolcall_lab.files.yaml_reader.YamlReader.compose_node")
    Path("long.yaml").write_text(f"- prompt: Hi\n  expect_text: [{'a,' * 1_100_000}]")
    with pytest.raises(lab.LabError, match="limit of 1,000,000 values"):
        lab.suite("long.yaml", tools=[tool({}, "#")])
