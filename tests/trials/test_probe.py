import math

import pytest

import toolcall_lab as lab
from scripted import Reply

HELLO = lab.suite().where(id="hello")
UNCUT = {"temperature": 1, "top_p": 1, "repeat_penalty": 1}


def reading(server, chances, **factors):
    server.script = lambda body: Reply("x", top={token: math.log(p) for token, p in chances.items()})
    return lab.probe(lab.Setup("model", **{"options": UNCUT, **factors}), HELLO, host=server.url).iloc[0]


@pytest.mark.parametrize(("template", "expected"), [("chatml", 0.5), ("llama3.1", 0.4), ("mistral", 0.2)])
def test_it_follows_the_templates_marker_in_one_request(server, template, expected):
    chances = {"<": 0.3, " <tool": 0.2, "<|python_tag|>": 0.1, "[": 0.2, "Hello": 0.2}
    row = reading(server, chances, template=template)
    assert (row.p_call, row.p_right) == pytest.approx((expected, 1 - expected), abs=1e-3)
    [request] = server.generations
    assert request["options"]["num_predict"] == 1 and request["top_logprobs"] == 20


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"temperature": 0}, 0),
        ({"temperature": 0.5}, 0.09 / (0.36 + 0.09 + 0.01)),
        ({"top_k": 2}, 1 / 3),
        ({"top_p": 0.5}, 0),
        ({"min_p": 0.3}, 1 / 3),
    ],
)
def test_it_applies_the_sampler(server, options, expected):
    row = reading(server, {"Hello": 0.6, "<": 0.3, "Hi": 0.1}, options=UNCUT | options)
    assert (row.p_call, row.p_model) == pytest.approx((expected, 0.3), abs=1e-3)


def test_it_says_that_a_penalty_is_not_reflected(server):
    assert "penalties" in reading(server, {"<": 1}, options={"repeat_penalty": 1.1}).note


@pytest.mark.parametrize("chances", [{"\n": 0.7, "<": 0.3}, {}])
def test_it_declines_a_case_whose_first_token_decides_nothing(server, chances):
    row = reading(server, chances)
    assert math.isnan(row.p_call) and row.note.startswith("declined")


@pytest.mark.parametrize("setup", [lab.Setup("model", agent="react"), lab.Setup("thinker"), lab.Setup("openai:gpt")])
def test_it_declines_a_setup_that_it_cannot_read(server, setup):
    server.models["thinker"] = server.models["model"] | {"capabilities": ["thinking"]}
    with pytest.raises(lab.LabError, match="Sample instead"):
        lab.probe(setup, HELLO, host=server.url)
    assert not server.generations
