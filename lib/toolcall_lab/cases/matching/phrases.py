"""Find a phrase in a reply, in any script. docs/scoring.md lists the spellings that count as the same."""

import unicodedata
from functools import lru_cache

import regex

from toolcall_lab.cases.matching.numerals import with_plain_numbers

# Chinese, Japanese, Thai and their like put no space between words. Korean puts none before a particle.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Tibetan}\p{Yi}\p{Line_Break=Complex_Context}]"
_WORD_PART = rf"(?:(?!{_UNSPACED})\w)"
_MINUS = rf"(?<!{_WORD_PART}|%)-"  # in "10-32" and "E-32" it is a hyphen

_QUOTES = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u00b4\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"')
)
# Compatibility forms would join these to their neighbours, and make 102 of 10².
_KEPT_APART = [
    (regex.compile(r"(?<=\d)(?=\p{Other_Number})|(?=[™℠])"), " "),
    (regex.compile(r"(?<=[0-9])\N{FULLWIDTH COMMA}(?=[0-9])"), ", "),
    (regex.compile(r"(?<!\d)\N{EM DASH}(?=\d)"), "- "),
]
_RESPELT = [
    (regex.compile(r"\p{Default_Ignorable_Code_Point}"), ""),
    # Arabic and Hebrew may leave out their vowels.
    (regex.compile(r"[\u064b-\u0652\u0640]|(?=\p{Hebrew})\p{Nonspacing_Mark}"), ""),
    (regex.compile(r"[\p{Dash_Punctuation}\N{MINUS SIGN}]"), "-"),
    (regex.compile(r"\N{ARABIC DECIMAL SEPARATOR}"), "."),
    (regex.compile(r"\N{ARABIC THOUSANDS SEPARATOR}"), "'"),
    (regex.compile(rf"{_MINUS}(\p{{Currency_Symbol}})(?=\d)"), r"\1-"),
]
_OTHER_DIGIT = regex.compile(r"(?![0-9])\d")
_GROUPED_DIGITS = regex.compile(r"\d[ .,]\d{3}(?!\d)")


def mentions(reply: str, phrase: str, match_case: bool = False) -> bool:
    """Whether the reply holds the phrase as whole words, and as whole numbers with their sign."""
    reply, phrase = _plain(reply, match_case), _plain(phrase, match_case)
    # "1.234" has two values, and "555 123" may be part of a telephone number. The very same spelling always counts.
    if _GROUPED_DIGITS.search(phrase) and regex.search(rf"(?<!\d,){_whole(phrase).pattern}(?!,\d)", reply):
        return True
    return bool(_whole(with_plain_numbers(phrase)).search(with_plain_numbers(reply)))


def caseless(text: str) -> str:
    """Fold capitals, the style of quotes, and the two ways to encode an accent."""
    folded = unicodedata.normalize("NFD", text).casefold().translate(_QUOTES)
    # Turkish has a dotted and a dotless i, each with its own capital.
    folded = folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
    return unicodedata.normalize("NFC", folded)


@lru_cache(maxsize=4096)
def _plain(text: str, match_case: bool) -> str:
    """Choose one spelling for characters that a reader takes for the same."""
    for pattern, replacement in _KEPT_APART:
        text = pattern.sub(replacement, text)
    text = unicodedata.normalize("NFKC", text.translate(_QUOTES))
    for pattern, replacement in _RESPELT:
        text = pattern.sub(replacement, text)
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)
    return text if match_case else caseless(text)


@lru_cache(maxsize=4096)
def _whole(phrase: str) -> regex.Pattern[str]:
    """Make a pattern for the phrase that matches no part of a longer word or number."""
    words = [regex.escape(word) for word in regex.split(r"\s+", phrase)]
    return regex.compile(_start_of(phrase) + r"\s+".join(words) + _end_of(phrase))


def _start_of(phrase: str) -> str:
    if regex.match(r"\d", phrase):
        return rf"(?<!\d\.?|{_MINUS})"
    if regex.match(r"-\d", phrase):
        return r"(?<!\d)"
    if regex.match(_WORD_PART, phrase):
        return f"(?<!{_WORD_PART})"
    return ""


def _end_of(phrase: str) -> str:
    if regex.match(r"\d", phrase[-1:]):
        return r"(?!\d|\.\d*[1-9])"
    if regex.match(_WORD_PART, phrase[-1:]):
        return f"(?!{_WORD_PART})"
    return r"(?!\p{Mark})"  # a mark would change the last letter
