# ruff: noqa: RUF001 - the look-alike characters are what is tested
"""Expected and forbidden text, in any script and with any country's numbers."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import toolcall_lab as lab
from judging import verdict
from toolcall_lab.cases.matching import mentions

FOUND = [
    ("法国的首都是巴黎。", "巴黎"),
    ("首都是Paris市", "Paris"),
    ("首都は東京です。", "東京"),
    ("ﾄｳｷｮｳです", "トウキョウ"),
    ("수도는 서울입니다.", "서울"),
    ("เมืองหลวงคือกรุงเทพมหานคร", "กรุงเทพ"),
    ("រាជធានីគឺភ្នំពេញ។", "ភ្នំពេញ"),
    ("राजधानी दिल्ली है।", "दिल्ली"),
    ("العاصمة بَارِيس.", "باريس"),
    ("Ask O’Brien.", "O’Brien"),
    ("Ask O'Brien.", "O’Brien"),
    ("Ask O’Brien.", "O'Brien"),
    ("Er sagte „ja“.", '"ja"'),
    ("Jean‑Luc", "Jean-Luc"),
    ("Open 9-17.", "9–17"),
    (unicodedata.normalize("NFD", "In São Paulo."), "SÃO PAULO"),
    ("HAUPTSTRASSE", "Hauptstraße"),
    ("DİYARBAKIR", "Diyarbakır"),
    ("New\u00a0York", "New York"),
    ("Ham\u00adburg", "Hamburg"),
    ("Acme™ sells it", "Acme"),
    ("CO₂", "CO2"),
    ("Das macht 1.234,50 €.", "1234.5"),
    ("Das macht 1.234 €.", "1234"),
    ("Das macht 1.234 €.", "1.234"),
    ("1.234 Stück zu 2,50", "1234"),
    ("1\u202f234,50 €", "1234.5"),
    ("1 234 567", "1234567"),
    ("1.234.567", "1234567"),
    ("CHF 1’234.50", "1234.5"),
    ("₹1,23,456", "123456"),
    ("$1,234.50", "1.234,5"),
    ("١٬٢٣٤٫٥٠", "1234.5"),
    ("３２度", "32"),
    ("0,125 l", "0.125"),
    ("价格是120，300元", "120"),
    ("It is −5.", "-5"),
    ("-$32.00", "-32"),
    ("The sum —32— is right.", "32"),
    ("12,243.", "12243"),
    ("It is 32.", "32"),
    ("32.0", "32"),
    ("27°C", "27"),
    ("10-32", "32"),
    ("Seats 1,2,3", "2"),
    ("[12,15]", "15"),
    ("At 14:30 120 guests came.", "120"),
    ("On 2027-03-10 120 guests came.", "120"),
    ("Call +44 555 123 456.", "555 123 456"),
]
NOT_FOUND = [
    ("法国的首都是里昂。", "巴黎"),
    ("Parisian", "paris"),
    ("Московский", "Москов"),
    ("भारतीय", "भारत"),
    ("ไม่", "ไม"),
    (unicodedata.normalize("NFD", "café"), "cafe"),
    ("132", "32"),
    ("32.5", "32"),
    ("32,5 °C", "32"),
    ("32,5 °C", "5"),
    ("32,5 °C", "325"),
    ("1.32", "32"),
    ("It is -32.", "32"),
    ("It is –32.", "32"),
    ("-$32", "32"),
    ("温度是-5度", "5"),
    ("10-32", "-32"),
    ("10²", "102"),
    ("1½", "11"),
    ("1.234,50 €", "1234"),
    ("1.234,50 €", "1.234"),
    ("1.234,50 €", "234.5"),
    ("1.234,50 €", "123450"),
    ("11.234,50 €", "1234.5"),
    ("1 234,50 €", "234,50"),
    ("12 243", "243"),
    ("It weighs 1.234 kg.", "1234"),
    ("There are 1,234.", "1.234"),
    ("1,234 kg zu 2,50", "1234"),
    ("Version 2.1.0", "2.10.0"),
]


@pytest.mark.parametrize(("reply", "phrase"), FOUND)
def test_a_phrase_is_found_however_it_is_spelt(reply, phrase):
    assert verdict(lab.Case(prompt="?", expect_text=phrase), reply).reason is None
    assert verdict(lab.Case(prompt="?", forbid_text=phrase), reply).reason == "wrong-answer"


@pytest.mark.parametrize(("reply", "phrase"), NOT_FOUND)
def test_another_word_or_number_is_not_taken_for_it(reply, phrase):
    assert not mentions(reply, phrase)


def test_match_case_heeds_capitals_and_nothing_else():
    assert mentions("O’Brien", "O'Brien", match_case=True)
    assert not mentions("o’brien", "O'Brien", match_case=True)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.text(max_size=8) | st.text("0123,.' -€²", max_size=10))
def test_any_text_mentions_itself(text):
    assert mentions(text, text)
