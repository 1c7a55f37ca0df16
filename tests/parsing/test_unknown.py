"""Markup that no family describes, and the prose that resembles it."""

import pytest

import toolcall_lab as lab

PARAMETERS = {"tide_height": ["port"], "clock": [], "search": ["query"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"properties": {key: {} for key in keys}}}}
    for name, keys in PARAMETERS.items()
]
INVOCATIONS = [
    '<<invoke tool="tide_height">> port=Alder <</invoke>>',
    '<< invoke tool="tide_height" >> Alder << /invoke >>',
    '<<invoke tool="clock">><</invoke>>',
    "<<tide_height>> port=Alder <</tide_height>>",
    "<<call tide_height with port=Alder>>",
    "<run tide_height>Alder</run>",
    "<run>clock</run>",
    '<x:use id="1" target="functions.tide_height"><arg name="port">Alder</arg></x:use>',
    "<|act|>tide_height<|arg|>port=Alder<|done|>",
    "\n[[clock]]",
    "[[tool:tide_height|Alder]]",
    '[invoke tool="tide_height"]Alder[/invoke]',
    "[tool]tide_height port=Alder[/tool]",
    "[tool: tide_height, port: Alder]",
    '{{call "tide_height" port="Alder"}}',
    '{% call tide_height port="Alder" %}',
    "{call: tide_height, port: Alder}",
    '(tide_height :port "Alder")',
    "⟦tide_height⟧ port=Alder",
    "【调用 tide_height】port=Alder",
    "«invoke tide_height port=Alder»",
    "%%tool tide_height port=Alder%%",
    "@@call tide_height port=Alder@@",
    '@tide_height(port="Alder")',
    "::tide_height{port=Alder}",
    "§call§ tide_height port=Alder",
    "!tide_height --port Alder",
    "/tide_height port=Alder",
    "\n🔧 tide_height port=Alder",
    "\nCALL tide_height WITH port=Alder",
    "\n### TOOL: tide_height\nport: Alder",
    "\nBEGIN_CALL\ntide_height\nport=Alder\nEND_CALL",
    "\nFunction: tide_height\nParameters:\nport: Alder",
    "\nherramienta: tide_height\nargumentos:\n  port: Alder",
    '\n[call]\nname = "tide_height"\nport = "Alder"',
]


def status(text):
    return lab.parse_calls(text, "auto", TOOLS).status


@pytest.mark.parametrize("markup", INVOCATIONS)
@pytest.mark.parametrize("frame", ["MARKUP", "Let me check. MARKUP\nOne moment.", "```text\nMARKUP\n```"])
def test_markup_that_invokes_an_offered_tool_is_a_malformed_call(markup, frame):
    assert status(frame.replace("MARKUP", markup)) == "malformed"


def test_a_fence_that_is_labelled_as_a_call_is_no_code():
    assert status("Let me check.\n```tool\ntide_height port=Alder\n```") == "malformed"


@pytest.mark.parametrize(
    "text",
    [
        "Use tide_height with port=Alder.",
        "Call tide_height with a port: any will do.",
        "The tide is 4 m [source: tide_height].",
        "The tide is 4 m (from tide_height, port: Alder).",
        "I have:\n- tide_height: port tides\n- clock: the time",
        "**tide_height**\n- port: the port's name",
        "### tide_height\nport: the port's name",
        "Tool: tide_height\nDescription: gives the tide.",
        "I can use «tide_height» or 【clock】.",
        "Type <your search term> here.",
        "Type <search> and press Enter.",
        "See [search](https://example.com/search?query=tides) or <https://example.com/search?query=tides>.",
        "See [[clock]] in the wiki.",
        "NOTE: search is slow when n=5.",
        '<img alt="clock"> <a href="search">Find</a>',
        '<tool_result name="tide_height">4 m</tool_result>',
        '<<invoke tool="moon_phase">> port=Alder <</invoke>>',
        '<<invoke tool="tide_height_old">> port=Alder <</invoke>>',
        'Some models write `<<invoke tool="tide_height">> port=Alder <</invoke>>`.',
        "```python\nclock = Clock(hour=3)\nsearch = Search(query=text)\n```",
        "```python\ntotal = 1 + search(query=text)\n```",
        "tide_height: high, metres=4",
        '["search", "query"]',
        "The answer is 2 + search(3).",
    ],
)
def test_prose_that_names_a_tool_is_no_call(text):
    assert status(text) == "none"
