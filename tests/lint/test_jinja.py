"""Linting Jinja, which needs no server."""

from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.prompts import jinja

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


def findings(old, new, source=HEALTHY):
    assert old in source
    found = lab.lint(lab.Template(name="test", source=source.replace(old, new), language="jinja"))
    return [f"{each.severity}: {each.rule}: {each.message}" for each in found]


TOOLS, TEXT, ARGUMENTS = "{{ tools | tojson }}", "{{ message.content }}", "{{ call.function.arguments | tojson }}"
EACH_PARAMETER = TOOLS + "{% for t in tools if t.function.parameters %}"
EACH_PARAMETER += "{% for p in t.function.parameters.properties.values() %}CODE{% endfor %}{% endfor %}"


@pytest.mark.parametrize(
    ("old", "new", "severity", "form"),
    [
        (TEXT, TEXT + "{{ message.content + 1 if message.content and message.tool_calls }}", "error", "text beside"),
        (TEXT, TEXT + "{{ message.tool_calls[1].a.b if message.tool_calls | length > 1 }}", "error", "parallel calls"),
        (TEXT, TEXT + "{{ message.content.text.strip() if message.role == 'system' }}", "error", "a system message"),
        (TOOLS, EACH_PARAMETER.replace("CODE", "{{ p.a.b if p.type == 'object' }}"), "error", "a nested parameter"),
        (TOOLS, EACH_PARAMETER.replace("CODE", "{{ p.type[0] }}"), "error", "an optional parameter"),
        (TOOLS, EACH_PARAMETER.replace("CODE", "{{ ':' + p.type | default('') }}"), "error", "a union parameter"),
        (TOOLS, EACH_PARAMETER.replace("CODE", "{{ ':' + p.description }}"), "warning", "parameter with no descr"),
        (TOOLS, TOOLS + "{{ ':' + tools[-1].function.description }}", "warning", "a tool with no description"),
        (TOOLS, TOOLS + "{{ tools[-1].function.parameters.type }}", "warning", "a tool with no parameters"),
        ("{% if tools %}", "{% if tools | length %}", "warning", "no tools"),
        (TEXT, "{{ message.get('content', '') + '' }}", "warning", "null content"),
        (ARGUMENTS, "{{ dict(call.function.arguments | items) | tojson }}", "warning", "arguments as a JSON string"),
    ],
)
def test_a_crash_names_the_form_that_causes_it(old, new, severity, form):
    [found] = findings(old, new)
    assert found.startswith(f"{severity}: render-failed: ") and form in found
    assert ("only for some engines" in found) == (severity == "warning")


@pytest.mark.parametrize("condition", ["message.role == 'system'", "message.tool_calls | length > 1"])
def test_a_deliberate_refusal_is_no_crash(condition):
    assert findings(TEXT, f"{TEXT}{{{{ raise_exception('Not supported.') if {condition} }}}}") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TEXT, TEXT + "{% set _ = [].append(1) %}"),
        (TOOLS, "{{ tools | map(attribute='function') | tojson }}"),
        (TOOLS, "{{ '' | safe + tools | tojson }}"),
        (ARGUMENTS, "{{ '' + call.function.arguments }}"),
        (TEXT, "{% for part in message.content %}{{ part.text }}{% endfor %}"),
    ],
)
def test_what_other_engines_render_is_only_a_warning(old, new):
    [found] = findings(old, new)
    assert found.startswith("warning") and "only for some engines" in found


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "in message.tool_calls",
            "in message.tool_calls if not message.content",
            "error: call-not-replayed: Of a turn",
        ),
        (TEXT, "{{ message.content if not message.tool_calls }}", "warning: call-not-replayed: Of a turn"),
        ("in message.tool_calls", "in (message.tool_calls or [])[:1]", "warning: call-not-replayed: Of two"),
        (TEXT, TEXT + "{{ raise_exception('No.') if message.role == 'tool' }}", "error: result-not-replayed"),
        ("if tools", "if tools and messages[0].role != 'system'", "error: tools-missing"),
        ("if tools", "if tools and messages[0].role == 'system'", "warning: tools-missing"),
        (
            "Write <tool_call>JSON</tool_call>.",
            "{{ 'Write <tool_call>JSON</tool_call>.' if messages[0].role != 'system' }}",
            "warning: instruction-dropped",
        ),
    ],
)
def test_what_is_lost_from_one_kind_of_history_is_found(old, new, expected):
    [found] = findings(old, new)
    assert found.startswith(expected)


def test_a_system_turn_that_only_the_tools_close_is_found():
    in_turns = "<|im_start|>system\nBe kind." + HEALTHY.replace("{{ message.role }}:", "<|im_start|>{{ message.role }}")
    in_turns = in_turns.replace(TEXT, TEXT + "<|im_end|>")
    assert findings("{% endif %}", "{% endif %}<|im_end|>", in_turns) == []
    [found] = findings("{% endif %}", "<|im_end|>{% endif %}", in_turns)
    assert found.startswith("warning: turn-not-closed: With no tools")


def test_tojson_takes_its_arguments_in_the_order_that_transformers_does():
    assert jinja.render("{{ ['é'] | tojson }} {{ ['é'] | tojson(true, 1) }}") == '["é"] [\n "\\u00e9"\n]'


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("in messages", "in messages if message.role != 'system'", "message-missing"),
        ("in messages", "in messages[:3]", "result-not-replayed"),
    ],
)
def test_a_lost_system_message_or_second_result_is_a_warning(old, new, rule):
    findings = lab.lint(lab.Template(name="test", source=HEALTHY.replace(old, new), language="jinja"))
    assert (rule, "warning") in [(finding.rule, finding.severity) for finding in findings]
