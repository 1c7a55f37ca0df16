"""Linting Go on a real Ollama. tests/backends/test_real_ollama.py has the other rules."""

import pytest

import toolcall_lab as lab

pytestmark = pytest.mark.ollama


def test_a_turn_with_text_and_a_call_must_keep_its_call(small):
    broken = lab.template("hermes").edit("{{ if .ToolCalls }}", "{{ if and .ToolCalls (not .Content) }}", name="either")
    [found] = lab.lint(broken)
    assert (found.rule, found.severity) == ("call-not-replayed", "error") and "text and a call" in found.message
