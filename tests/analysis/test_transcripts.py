"""Transcripts and diffs of prompts show everything, and keep text as text."""

import toolcall_lab as lab
from scripted import Reply

HOSTILE = "=1+1 | <script>$x_$ \\input{a} 50% [a](b)\n**z**"


def test_a_transcript_shows_each_turn_and_escapes_it(server):
    server.script = lambda body: Reply(HOSTILE, raw="<b>raw</b>", done_reason="length")
    view = lab.transcript(lab.run("model", repeats=1, host=server.url).iloc[0])
    html = view._repr_html_()
    assert "<script>" not in html and "<b>" not in html and "&lt;script&gt;" in html
    expected = """expected: foobar {"input": 30}, and a reply with '32'"""
    for part in ("Please evaluate foobar(30)", "<b>raw</b>", "unfinished", "failed: missed-call", expected):
        assert part in repr(view)


def test_a_diff_shows_white_space_and_special_tokens():
    view = lab.diff("a b<|eot_id|>\n", "a  b<|eom_id|>\n\n")
    assert repr(view).replace("\n", "") == "a·{+·+}b[-<|eot_id|>-]{+<|eom_id|>+}↵{+↵+}"
    assert "&lt;|eom_id|&gt;" in view._repr_html_()


def test_a_rewritten_sentence_stays_whole_in_a_diff():
    view = lab.diff("Rules:\nReply to the user with a call.", "Rules:\nChat with the user and help them.")
    assert repr(view) == "Rules:↵\n[-Reply·to·the·user·with·a·call-]{+Chat·with·the·user·and·help·them+}."
