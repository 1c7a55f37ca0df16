"""The examples in the docstrings give the output that they show."""

import doctest

import pytest

from toolcall_lab.parsing import calls, reasoning
from toolcall_lab.prompts import go_source


@pytest.mark.parametrize("module", [calls, reasoning, go_source], ids=lambda module: module.__name__)
def test_the_examples_in_docstrings_hold(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed
