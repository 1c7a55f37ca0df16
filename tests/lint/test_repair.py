"""Mending Jinja templates, which needs no server."""

from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.cli import main
from toolcall_lab.lint.specimens import FORMS, PLAIN, QUESTION, Form
from toolcall_lab.prompts import jinja

TURNS = "{% for m in messages %}({{ m.role }}){{ m.content }}(end){% endfor %}"
TOOLS = "{{ tools | tojson if tools }}"
FIRST, SECOND = (
    f'{{"name": "{name}", "arguments": {{"harbour": "Alderwick"}}}}' for name in ("water_level", "wind_speed")
)
BOTH = FORMS["text"].but(calls=2, results=2)


def template(source):
    return lab.Template(name="test", source=source, language="jinja")


def repaired(source):
    """Whatever the defect, no error is left and there is no more to mend."""
    mended = lab.repair_template(template(source))
    assert mended.source != source and lab.repair_template(mended) is mended
    assert [each for each in lab.lint(mended) if each.severity == "error"] == []
    return mended.source


@pytest.mark.parametrize(
    ("taught", "calls"),
    [
        ("<|start_of_role|>", f"<|tool_call|>[{FIRST}, {SECOND}]"),
        ("Start with <|tool_call|> and a list.", f"<|tool_call|>[{FIRST}, {SECOND}]"),
        ("<|im_start|>Use <tool_call>.", f"<tool_call>\n{FIRST}\n</tool_call>\n<tool_call>\n{SECOND}\n</tool_call>"),
        ('<|im_start|>Write <do>{"name": NAME, "arguments": ARGS}</do>', f"<do>{FIRST}</do>\n<do>{SECOND}</do>"),
        ('Write <all>[{"name": "f", "arguments": {"a": 1} }, ...]</all>', f"<all>[{FIRST}, {SECOND}]</all>"),
        ('Write {"name": NAME, "parameters": ARGS}.', f"{FIRST}\n{SECOND}".replace("arguments", "parameters")),
        ("Use <function_call>.", "\n".join(f"<function_call>{call}</function_call>" for call in (FIRST, SECOND))),
        ("Write [f(a=1)].", '[water_level(harbour="Alderwick"), wind_speed(harbour="Alderwick")]'),
    ],
)
def test_calls_are_replayed_as_the_template_teaches_or_its_family_writes(taught, calls):
    source = f"\n  {taught}\n{TOOLS}{TURNS}"
    mended = repaired(source)
    assert BOTH.render(mended) == BOTH.render(source).replace("that up.", f"that up.\n{calls}")
    assert BOTH.but(content=None).render(mended) == BOTH.render(source).replace(BOTH.content, calls)
    for form in (QUESTION, QUESTION.but(system=True, offered=False), Form(calls=0, results=0, turns=4, content="Hi")):
        assert form.render(mended) == form.render(source)


def test_a_mended_turn_keeps_its_other_fields_and_any_arguments():
    mended = repaired("Use <tool_call>." + TOOLS + TURNS.replace("(end)", "{{ m.mood }}"))
    arguments = {"items": ['é "{{ 1 }}"', None], "on": True}
    calls = [{"function": {"name": "note", "arguments": each}} for each in (arguments, '{"a": 1}', {})]
    prompt = jinja.render(mended, messages=[{"role": "assistant", "tool_calls": calls, "mood": "calm"}])
    read = lab.parse_calls(prompt.partition("(assistant)")[2], "hermes")
    assert ([call.arguments for call in read.calls], read.text) == ([arguments, {"a": 1}, {}], "calm")


@pytest.mark.parametrize(
    ("arguments", "between"),
    [
        ("{{ c.function.arguments | tojson }}", "\n"),
        ("{% for v in c.function.arguments.values() %}<{{ v }}>{% endfor %}", "(end)(assistant)"),
    ],
)
def test_a_template_that_prints_text_or_calls_keeps_its_own_syntax(arguments, between):
    calls = "{% for c in m.tool_calls if not m.content %}@{{ c.function.name }}:" + arguments + ";{% endfor %}(end)"
    source = TOOLS + TURNS.replace("(end)", calls)
    mended, calls_only = repaired(source), BOTH.but(content="").render(source)
    assert BOTH.render(mended) == calls_only.replace("(assistant)", f"(assistant){BOTH.content}{between}")
    assert PLAIN.render(mended) == PLAIN.render(source)


@pytest.mark.parametrize(
    "printed",
    [
        "{{ tools }}",
        "{{ tools | join('\n') }}",
        "{{ tools | map(attribute='function') | list }}",
        "{% for t in tools %}{{ t['function'].name }}: {{ t['function'].parameters }}{% endfor %}",
        "{% set n = namespace(s='') %}{% for t in tools %}{% set n.s = n.s ~ (t | string) %}{% endfor %}{{ n.s }}",
    ],
)
def test_python_dictionaries_become_json(printed):
    source = "Use <tool_call>, it's best.{% if tools %}" + printed + "{% endif %}" + TURNS
    expected = QUESTION.render(source).replace("'", '"').replace('it"s', "it's")
    assert QUESTION.render(repaired(source)) == expected


@pytest.mark.parametrize(
    "source",
    [
        TOOLS + TURNS.replace("(end)", "{{ m.tool_calls | tojson if m.tool_calls }}"),  # sound
        TOOLS + TURNS,  # nothing says how this model writes a call
        "Write <tool_call>NAME<key>a</key></tool_call>" + TOOLS + TURNS,  # JSON would be wrong
        "{% if %}",
    ],
)
def test_what_needs_no_repair_or_has_none_is_returned_itself(source):
    original = template(source)
    assert lab.repair_template(original) is original


def test_the_command_writes_only_to_a_file_that_is_read_in_the_same_language(capsys):
    Path("old.jinja").write_text("Use <tool_call>." + TOOLS + TURNS)
    for name, target, suffix in [("old.jinja", "new.txt", ".jinja"), ("chatml", "new.j2", ".gotmpl")]:
        assert main(["lint", name, "--repair", target]) == 2
        assert f"ends in {suffix}" in capsys.readouterr().err and not Path(target).exists()
    assert main(["lint", "old.jinja", "--repair", "new.jinja"]) == 1
    assert main(["lint", "new.jinja"]) == 0


def test_a_file_that_teaches_arguments_in_tags_is_not_given_json_calls():
    taught = "<tool_call>{function-name}\n<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n</tool_call>"
    source = "{{ tools | tojson }}" + taught + "{% for message in messages %}{{ message.content }}{% endfor %}"
    Path("tags.jinja").write_text(source)
    assert lab.repair_template("tags.jinja").source == source
