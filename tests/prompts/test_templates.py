"""Loading and reading templates and wordings, as far as that needs no server."""

from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.prompts.go_source import parser_marker


@pytest.mark.parametrize(
    ("source", "marker"),
    [
        ('{{ if .ToolCalls }}\n<|python_tag|>{{- range .ToolCalls -}}{"name"{{ end }}{{ end }}', "<|python_tag|>"),
        ('{{ if .Content }}a{{ else if .ToolCalls }}{{ range .ToolCalls }}<call> {"a"{{ end }}{{ end }}', "<call>"),
        ('{{ if .ToolCalls }}{{ range .ToolCalls }}\n{"name"{{ end }}{{ end }}', "{"),
        ("{{ range .ToolCalls }}<tool_call>{{ end }}", "{"),
        ('{{ if .ToolCalls }}{{ "<tool_call>" }}x{{ end }}', "{"),
        ('{{ $a := "}} {{ if .ToolCalls }}no" }}{{ if .ToolCalls }}[{{ end }}', "["),
    ],
)
def test_the_parsers_marker_is_read_from_a_go_template(source, marker):
    assert parser_marker(source) == marker


def test_the_repair_touches_only_tools():
    source = (
        "{{ range $i, $t := $.Tools }}{{- . }}{{ $t.Function }}{{ $i }}{{ .Function.Name }}{{ json . }}"
        "{{ range .Function.Parameters.Required }}{{ . }}{{ end }}{{ end }}{{ range .Messages }}{{ . }}{{ end }}"
    )
    repaired = lab.repair_template(lab.Template(name="old", source=source))
    assert repaired.source == source.replace("{{- . }}{{ $t.", "{{- json . }}{{ json $t.")
    assert lab.repair_template(repaired) is repaired


def test_a_wording_is_yaml_or_plain_text():
    Path("terse.txt").write_bytes("\ufeffCall rarely: café.\r\n".encode())
    Path("terse.yaml").write_text("instruction: 'Call rarely: café.'", encoding="utf-8")
    assert lab.wording("terse.txt") == lab.wording("terse.yaml")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        ("instruction: é".encode("utf-16"), "Save it as UTF-8"),
        (b"instuction: x", "instruction"),
        (b"- a list", "not a wording"),
        (b"x" * 1_000_001, "limit"),
    ],
    ids=["empty", "utf-16", "misspelt", "list", "huge"],
)
def test_a_bad_wording_file_is_named(content, message):
    Path("bad.yaml").write_bytes(content)
    with pytest.raises(lab.LabError, match=rf"(?s)bad\.yaml.*{message}"):
        lab.wording("bad.yaml")


def test_an_edit_that_changes_nothing_is_refused():
    with pytest.raises(lab.LabError, match="does not contain"):
        lab.template("chatml").edit("<|eot_id|>", "", name="edited")
