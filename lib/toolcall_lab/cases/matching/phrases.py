"""Find a phrase in a reply, in any script.

Both are first rewritten in one plain spelling, so that "STRASSE" is found in "Straße", and "1234.5" in "1.234,50".
Only whole words and numbers count: "Paris" is not in "Parisian", nor "32" in "132" or "-32".
"""

import unicodedata
from functools import lru_cache

import regex

from toolcall_lab.cases.matching.numerals import with_plain_numbers

# Chinese, Japanese, Thai and their like put no space between words. Korean puts none before a particle.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Tibetan}\p{Yi}\p{Line_Break=Complex_Context}]"
_WORD_PART = rf"(?:(?!{_UNSPACED})\w)"
_MINUS = rf"(?<!{_WORD_PART}|%)-"  # a minus sign; in "10-32" and "E-32" it is a hyphen

_QUOTES = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u00b4\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"')
)
# Unicode's normal form would join these to their neighbours, and make 102 of 10². So a space goes in first.
_KEPT_APART = [
    (regex.compile(r"(?<=\d)(?=\p{Other_Number})|(?=[™℠])"), " "),  # 10², 1½, Acme™
    (regex.compile(r"(?<=[0-9])\N{FULLWIDTH COMMA}(?=[0-9])"), ", "),  # a list in Chinese
    (regex.compile(r"(?<!\d)\N{EM DASH}(?=\d)"), "- "),  # a pause before a number, and no minus sign
]
# Each pattern, and the plain spelling that replaces it.
_RESPELT = [
    (regex.compile(r"\p{Default_Ignorable_Code_Point}"), ""),  # invisible characters
    (
        regex.compile(r"[\u064b-\u0652\u0640]|(?=\p{Hebrew})\p{Nonspacing_Mark}"),
        "",
    ),  # optional Arabic and Hebrew vowels
    (regex.compile(r"[\p{Dash_Punctuation}\N{MINUS SIGN}]"), "-"),
    (regex.compile(r"\N{ARABIC DECIMAL SEPARATOR}"), "."),
    (regex.compile(r"\N{ARABIC THOUSANDS SEPARATOR}"), "'"),
    (regex.compile(rf"{_MINUS}(\p{{Currency_Symbol}})(?=\d)"), r"\1-"),  # -$5 becomes $-5
]
_OTHER_DIGIT = regex.compile(r"(?![0-9])\d")  # a digit of another script
_GROUPED_DIGITS = regex.compile(r"\d[ .,]\d{3}(?!\d)")  # as in 1.234 or 555 123


def mentions(reply: str, phrase: str, match_case: bool = False) -> bool:
    """Say whether the reply holds the phrase as whole words, and as whole numbers with their sign."""
    reply = _plain_spelling(reply, match_case)
    phrase = _plain_spelling(phrase, match_case)

    # "1.234" has two values, and "555 123" may be part of a telephone number. The very same spelling always counts.
    if _GROUPED_DIGITS.search(phrase):
        same_spelling = rf"(?<!\d,){_as_whole_words(phrase).pattern}(?!,\d)"
        if regex.search(same_spelling, reply):
            return True

    same_values = _as_whole_words(with_plain_numbers(phrase))
    return bool(same_values.search(with_plain_numbers(reply)))


def caseless(text: str) -> str:
    """Fold capitals, the style of quotes, and the two ways to encode an accent."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFD", text).casefold().translate(_QUOTES)
    # Turkish has a dotted and a dotless i, each with its own capital.
    folded = folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
    return unicodedata.normalize("NFC", folded)


@lru_cache(maxsize=4096)
def _plain_spelling(text: str, match_case: bool) -> str:
    """Choose one spelling for characters that a reader takes for the same."""
    if text.isascii() and "-$" not in text:  # no rule below changes such a text
        return text if match_case else caseless(text)
    for pattern, replacement in _KEPT_APART:
        text = pattern.sub(replacement, text)
    text = unicodedata.normalize("NFKC", text.translate(_QUOTES))
    for pattern, replacement in _RESPELT:
        text = pattern.sub(replacement, text)
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)
    return text if match_case else caseless(text)


@lru_cache(maxsize=4096)
def _as_whole_words(phrase: str) -> regex.Pattern[str]:
    """Make a pattern for the phrase that matches no part of a longer word or number."""
    words = [regex.escape(word) for word in regex.split(r"\s+", phrase)]
    return regex.compile(_start_of(phrase) + r"\s+".join(words) + _end_of(phrase))


def _start_of(phrase: str) -> str:
    """Give a pattern that rules out what would make the start of the phrase part of a longer word or number."""
    if regex.match(r"\d", phrase):
        return rf"(?<!\d\.?|{_MINUS})"  # 32 is not in 132, 1.32 or -32
    if regex.match(r"-\d", phrase):
        return r"(?<!\d)"  # -32 is not in 10-32
    if regex.match(_WORD_PART, phrase):
        return f"(?<!{_WORD_PART})"
    return ""


def _end_of(phrase: str) -> str:
    """Give a pattern that rules out what would make the end of the phrase part of a longer word or number."""
    if regex.match(r"\d", phrase[-1:]):
        return r"(?!\d|\.\d*[1-9])"  # 32 is not in 321 or 32.5
    if regex.match(_WORD_PART, phrase[-1:]):
        return f"(?!{_WORD_PART})"
    return r"(?!\p{Mark})"  # a mark would change the last letter
