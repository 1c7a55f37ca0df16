import re
from collections import Counter

import pytest

import toolcall_lab as lab
from scripted import Reply, call

LANGUAGES = ("es", "de", "zh")


@pytest.fixture(scope="module")
def suite():
    return lab.suite("languages")


def said(case):
    return " ".join(turn.content for turn in case.messages if turn.role in ("user", "assistant"))


def test_every_dev_family_is_there_once_in_each_language(suite):
    families = {case.family for case in lab.suite("agents:dev")}
    found = Counter((case.family, case.tags["language"]) for case in suite)
    assert found == Counter((family, language) for family in families for language in ("en", *LANGUAGES))
    assert {case.suite for case in suite} == {"languages"}


def test_a_translation_changes_only_what_is_said_and_keeps_its_codes(suite):
    by_id = {case.id: case for case in suite}
    for english in suite.where(tag_language="en"):
        codes = re.findall(r"\b[A-Za-z]+-?\d{2,}\b|\b\d{4,}\b|\d+\.\d+\.\d+", said(english))
        for language in LANGUAGES:
            case = by_id[f"{english.family}-{language}"]
            assert (case.tools, case.expect_calls) == (english.tools, english.expect_calls)
            for turn, original in zip(case.messages, english.messages, strict=True):
                assert turn == original or (turn.role == original.role and turn.role in ("user", "assistant"))
            assert [code for code in codes if code not in said(case)] == [], case.id


def test_the_first_reply_is_judged_and_free_text_may_be_in_either_language(suite, server):
    def passes(case_id, reply):
        server.script = lambda body: reply
        return lab.run("model", suite.where(id=case_id), 1, host=server.url, fresh=True).passed[0]

    assert passes("store-find-then-add-es", call("search_catalog", query="hamaca"))
    assert not passes("store-find-then-add-es", call("add_to_cart", sku="HM-59", quantity=3))
    assert not passes("home-how-warm-de", call("read_sensor", room="office", sensor="temperature"))
    assert passes("store-painter-zh", Reply("达·芬奇。"))
    assert not passes("store-painter-zh", call("search_catalog", query="蒙娜丽莎"))
