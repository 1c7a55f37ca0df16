"""Rewrite the numbers in a text in one form, whichever country's separators they have."""

from functools import lru_cache

import regex

# A space joins groups of three digits, as in 1 234 567,5, unless the first group ends a code, a time or a date.
_NOT_END_OF_CODE = r"(?<![A-Za-z]|\d[:/]|\d-\d+-)"
_SPACED = rf"{_NOT_END_OF_CODE}[1-9]\d{{0,2}}(?: \d{{3}})+(?:[.,]\d+)?(?![ .,:]?\d)"
_PUNCTUATED = r"\d+(?:[.,']\d+)*"  # 7, 1,234.5, and also 1.2.3, which is no number
_NUMERAL = regex.compile(rf"(?<!\d[.,']?)(?:{_SPACED}|{_PUNCTUATED})")
_SEPARATED_DIGITS = regex.compile(r"\d[ .,']\d")
_PAIR = regex.compile(r"(?<=[(\[])\d+,\d{1,2}[)\]]")  # a point or a list, as in (3,5)
_SEPARATOR = regex.compile(r"\D")
_DOTTED_PRICE = regex.compile(r"\.\d{3} ?\p{Currency_Symbol}")  # as in 1.234 €

# How a well-formed number looks under each decimal mark.
_FORMS = {
    ".": regex.compile(
        r"""(?P<whole> \d+
                     | [1-9]\d{0,2} (?P<gap>[,'\ ]) \d{3} (?:(?P=gap)\d{3})*  # 1,234,567
                     | [1-9]\d? (?:,\d\d)+ ,\d{3}                             # 12,34,567, as in India
            ) (?: \. (?P<fraction>\d+) )?""",
        regex.VERBOSE,
    ),
    ",": regex.compile(
        r"""(?P<whole> \d+
                     | [1-9]\d{0,2} (?P<gap>[.'\ ]) \d{3} (?:(?P=gap)\d{3})*  # 1.234.567
            ) (?: , (?P<fraction>\d+) )?""",
        regex.VERBOSE,
    ),
}


@lru_cache(maxsize=4096)
def with_plain_numbers(text: str) -> str:
    """Drop each number's thousands separators and trailing zeros, so that "1.234,50" becomes "1234.5"."""
    if not _SEPARATED_DIGITS.search(text):
        return text
    usual_mark = _decimal_mark(text)

    def rewrite(numeral: regex.Match[str]) -> str:
        values = _values(numeral)
        if not values:  # a version, a date or a list
            return numeral[0]
        if usual_mark in values:
            return values[usual_mark]
        [only_value] = values.values()
        return only_value

    return _NUMERAL.sub(rewrite, text)


def _decimal_mark(text: str) -> str:
    """Decide how to read "1.234" and "1,234". The mark is the point, unless the text shows that it is the comma."""
    marks: set[str] = set()  # those that the text is sure to use
    for numeral in _NUMERAL.finditer(text):
        values = _values(numeral)
        if len(values) == 1:
            marks.update(values)
    if _DOTTED_PRICE.search(text):
        marks.add(",")
    return "," if marks == {","} else "."


def _values(numeral: regex.Match[str]) -> dict[str, str]:
    """Give the numeral's value under each decimal mark with which it is a well-formed number."""
    if _PAIR.match(numeral.string, numeral.start()):
        return {}
    if numeral[0].isdecimal():
        return dict.fromkeys(_FORMS, numeral[0])
    values = {}
    for mark, form in _FORMS.items():
        number = form.fullmatch(numeral[0])
        if number:
            whole = _SEPARATOR.sub("", number["whole"])
            fraction = (number["fraction"] or "").rstrip("0")
            values[mark] = f"{whole}.{fraction}" if fraction else whole
    return values
