"""Which settings a model gets."""

import pytest

from toolcall_lab.guard.settings import DEFAULT, settings_of


@pytest.mark.parametrize(
    "names",
    [
        ("hf:HuggingFaceTB/SmolLM3-3B:q4_K_M", "hf.co/ggml-org/SmolLM3-3B-GGUF", "smollm3"),
        ("hf:HuggingFaceTB/SmolLM2-1.7B-Instruct", "smollm2:1.7b"),
        ("hf:ibm-granite/granite-3.3-2b-instruct", "granite3.3:2b"),
    ],
)
def test_a_family_has_settings_of_its_own_under_each_of_its_names(names):
    first, *others = (settings_of(DEFAULT, name) for name in names)
    assert first != settings_of(DEFAULT)
    assert others == [first] * len(others)


@pytest.mark.parametrize("name", ["smollm:360m", "HuggingFaceTB/SmolLM-360M", "granite3.1-moe:3b", "llama3.2"])
def test_another_model_has_the_general_settings(name):
    assert settings_of(DEFAULT, name) == settings_of(DEFAULT)


def test_a_stated_setting_replaces_the_familys_and_leaves_its_others():
    expected = settings_of(DEFAULT, "smollm2").model_copy(update={"threshold": 0.1})
    assert settings_of({"threshold": 0.1}, "smollm2") == expected
