"""Telling a template's family, and its marker, from its source."""

import pytest

from toolcall_lab.families.family import recognise
from toolcall_lab.parsing.tokens import format_of, marker_in


@pytest.mark.parametrize(
    ("template", "name", "marker"),
    [
        ("<|start_of_role|> respond only with <|tool_call|>", "granite", "<|tool_call|>"),
        ("<|start_of_role|> <tool_call>", "granite4", "<tool_call>"),
        ("<|im_start|> Reasoning Mode: <tool_call>", "smollm3", "<tool_call>"),
        ("<|im_start|> <tool_call><function=x><parameter=y>", "qwen3-coder", "<tool_call>"),
        ("[INST] [TOOL_CALLS] [ARGS]", "mistral3", "[TOOL_CALLS]"),
        ("<|turn> <|tool_call>", "gemma4", "<|tool_call>"),
        ("<|start|> <|channel|> <|message|> <|call|>", "harmony", None),
        ("<|start_header_id|> <|python_tag|>", "llama3", None),
        ("<|header_start|> <|python_start|>", "llama4", None),
        ("<start_of_turn>", "gemma3", None),
    ],
)
def test_a_template_tells_its_family_and_marker(template, name, marker):
    assert (recognise(template).name, marker_in(template)) == (name, marker)


def test_a_shared_marker_keeps_its_released_format():
    assert [format_of(marker) for marker in ("<tool_call>", "[TOOL_CALLS]", "{", None)] == [
        "hermes",
        "mistral",
        "json",
        "json",
    ]
