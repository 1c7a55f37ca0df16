"""An import whose own template only the kit can render."""

import pytest

import toolcall_lab as lab
from scripted import Reply

SOURCE = (
    "<|im_start|>Today is {{ strftime_now('%d %B %Y') }}. Reasoning Mode: {{ tools | tojson }} <tool_call>"
    "{% for message in messages %}{{ message.content }}{% endfor %}"
    "{% if enable_thinking is defined and not enable_thinking %}<think></think>{% endif %}"
)
HELLO, FOOBAR = (lab.suite().where(id=name) for name in ("hello", "foobar"))
CALL = '<tool_call>{"name": "foobar", "arguments": {"input": 30}}</tool_call>'
DIRECT = lab.Setup("model", options={"think": False})


@pytest.fixture(autouse=True)
def _published(server, monkeypatch):
    monkeypatch.setattr("toolcall_lab.backends.ollama_backend.published_template", lambda model: SOURCE)
    server.script = lambda body: Reply("<think>Hm.</think>It is 32." if "32" in body["prompt"] else CALL, top={"<": 0})


def test_it_is_measured_under_that_template_with_no_flag(server):
    row = lab.run("model", FOOBAR, 1, host=server.url).iloc[0]
    assert (row.passed, row.answer, row.template, row.wording, row.agent) == (True, "It is 32.", "own", "", "raw")
    assert row.trial.steps[0].prompt.startswith("<|im_start|>Today is 01 July 2025.")
    assert server.generations[0]["raw"] and row.trial.stack.options["num_predict"] == 4096
    assert lab.run("model", FOOBAR, 1, offline=True).passed.all()


def test_think_reaches_its_switch_and_lets_the_probe_apply(server):
    with pytest.raises(lab.LabError, match="think=false"):
        lab.probe("model", HELLO, host=server.url)
    row = lab.probe(DIRECT, HELLO, host=server.url).iloc[0]
    assert (row.p_call, row.trial.stack.options["num_predict"]) == (1, 512)
    assert (
        server.generations[0]["prompt"].endswith("<think></think>") and "think" not in server.generations[0]["options"]
    )


def test_thinking_is_refused_where_there_is_no_switch(server):
    template = lab.Template(name="plain", source="{{ messages }}", language="jinja")
    with pytest.raises(lab.LabError, match="no switch"):
        lab.run(lab.Setup("model", template=template, options={"think": True}), HELLO, 1, host=server.url)
    assert not server.generations


def test_a_wording_and_react_keep_the_template_and_chat_says_that_it_cannot(server):
    for agent in ("raw", "react"):
        prompt = lab.Agent(
            DIRECT.but(wording="always-call", agent=agent), HELLO.tools.values(), host=server.url
        ).prompt("Hi")
        assert "Reasoning Mode" in prompt and lab.wording("always-call").instruction in prompt
    with pytest.warns(UserWarning, match="so the style is raw"):
        lab.Agent(DIRECT.but(agent="chat"), host=server.url)
    assert lab.Agent(DIRECT.but(template="hermes"), host=server.url).stack.agent == "chat"


def test_a_diagnosis_changes_one_factor_at_a_time_under_it(server):
    instruction = lab.wording("relevant-only").instruction
    server.script = lambda body: Reply("Hi." if instruction in body["prompt"] and "Hello!" in body["prompt"] else CALL)
    found = lab.diagnose(DIRECT, HELLO.tools.values(), "Hello!", host=server.url, samples=6)
    assert found.cause == "wording" and all("Reasoning Mode" in body["prompt"] for body in server.generations)
