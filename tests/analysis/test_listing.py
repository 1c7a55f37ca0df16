"""Long lists of names in messages."""

from toolcall_lab.analysis.listing import first_few


def test_only_the_names_past_the_limit_are_counted():
    assert first_few(["a", "b"], 2) == "a, b"
    assert first_few(["a", "b", "c"], 2) == "a, b, and 1 more"
    assert first_few(["a", "b", "c"], 1, separator="; ") == "a; and 2 more"
