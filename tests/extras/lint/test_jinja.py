"""Linting Jinja, which needs no server."""

from pathlib import Path

import pytest

import toolcall_lab as lab

HEALTHY = """\
{% if tools %}Write <tool_call>JSON</tool_call>. {{ tools | tojson }}{% endif %}
{% for message in messages %}
{{ message.role }}: {{ message.content }}
{% for call in message.tool_calls %}<tool_call>{"name": "{{ call.function.name }}", "arguments": \
{{ call.function.arguments | tojson }}}</tool_call>{% endfor %}
{% endfor %}
"""


def errors(source):
    findings = lab.lint(lab.Template(name="test", source=source, language="jinja"))
    return [finding.rule for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("{{ tools | tojson }}", "", "tools-missing"),
        ("{% if tools %}", "{% if tools and messages[-1].role == 'user' %}", "tools-vanish"),
        ("tools | tojson", "tools", "tools-not-json"),
        ("tools | tojson", "tools[0] | tojson", "tools-missing"),
        ("in messages", "in messages if message.role != 'user'", "message-missing"),
        ("in message.tool_calls", "in []", "call-not-replayed"),
        ("call.function.name", "call.name", "call-not-replayed"),
        ("in messages", "in messages if message.role != 'tool'", "result-not-replayed"),
        ("arguments | tojson", "arguments | tojson | tojson", "arguments-double-encoded"),
        ("%}<tool_call>{", "%}<function_call>{", "marker-mismatch"),
        ("%}<tool_call>{", "%}{", "marker-mismatch"),
        ("{% endif %}", "", "render-failed"),
        ("message.role", "message.__class__.__mro__", "render-failed"),
    ],
)
def test_each_defect_gives_its_rule_alone(old, new, rule):
    assert old in HEALTHY
    assert errors(HEALTHY.replace(old, new)) == [rule]


def test_a_healthy_template_has_no_findings_however_it_was_saved():
    Path("mine.jinja").write_bytes(b"\xef\xbb\xbf" + HEALTHY.replace("\n", "\r\n").encode())
    assert lab.template("mine.jinja").source == HEALTHY
    assert lab.lint("mine.jinja") == []


def test_tools_in_another_notation_are_no_error():
    listing = "{% for t in tools %}{{ t.function.name }}({{ t.function.parameters.properties | join }}){% endfor %}"
    assert errors(HEALTHY.replace("{{ tools | tojson }}", listing)) == []
