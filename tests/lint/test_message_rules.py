"""A later system message, and content in parts."""

import pytest

import toolcall_lab as lab

TEXT = "(m.content if m.content is string else m.content | map(attribute='text') | join)"


def findings(turn):
    calls = "{{ m.tool_calls | tojson if m.tool_calls }}"
    source = "{{ tools | tojson }}{% for m in messages %}" + turn + calls + "{% endfor %}"
    found = lab.lint(lab.Template(name="mine", source=source, language="jinja"))
    return [(each.rule, each.severity, each.message) for each in found]


@pytest.mark.parametrize("printed", [TEXT, "m.content"])
def test_a_template_that_reads_parts_from_every_role_or_from_none_has_no_finding(printed):
    assert findings("{{ " + printed + " }}") == []


@pytest.mark.parametrize(
    ("later", "rule", "severity"),
    [
        ("{{ raise_exception('First!') }}", "message-refused", "warning"),
        ("", "message-missing", "warning"),
        ("{{ m.absent.name }}", "render-failed", "error"),
    ],
)
def test_a_later_system_message_is_tried(later, rule, severity):
    [found] = findings(
        "{% if m.role == 'system' and not loop.first %}" + later + "{% else %}{{ " + TEXT + " }}{% endif %}"
    )
    assert found[:2] == (rule, severity) and "system message that is not the first" in found[2]


@pytest.mark.parametrize("role", ["system", "user", "assistant", "tool"])
@pytest.mark.parametrize(
    ("printed", "fault"),
    [
        ("'' + (m.content or '')", "makes it fail"),
        ("m.content if m.content is string", "is left out"),
        ("m.content", "is printed as a list"),
    ],
)
def test_content_in_parts_is_tried_for_every_role(role, printed, fault):
    turn = "{% if m.role == '" + role + "' %}{{ " + printed + " }}{% else %}{{ " + TEXT + " }}{% endif %}"
    [found] = findings(turn)
    assert found[:2] == ("content-parts", "warning") and found[2].endswith(f"{fault} ({role}).")
