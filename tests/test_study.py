import pytest

import toolcall_lab as lab


@pytest.mark.parametrize("profile", ["cpu", "blog", "smoke"])
def test_a_setup_gets_only_the_options_that_its_server_takes(server, profile):
    study = lab.Study(profile, host=server.url)
    setup = study.setup("always-call", "openai:gpt")
    assert list(setup.options) == ["num_predict"]
    assert study.run(setup, lab.suite().where(id="hello"), 1).passed.all()
    assert lab.run(setup, lab.suite().where(id="hello"), 1, **study.place).passed.all() and len(server.generations) == 1


def test_an_ollama_model_is_held_at_no_penalty():
    assert lab.Study().setup(model="model").options["repeat_penalty"] == 1
