"""Rewrite the numbers in a text in one form, whichever country's separators they have."""

from functools import lru_cache

import regex

# A space joins groups of three digits, unless the first group ends a code, a time or a date.
_SPACED = r"(?<![A-Za-z]|\d[:/]|\d-\d+-)[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?(?![ .,:]?\d)"
_NUMERAL = regex.compile(rf"(?<!\d[.,']?)(?:{_SPACED}|\d+(?:[.,']\d+)*)")
_PAIR = regex.compile(r"(?<=[(\[])\d+,\d{1,2}[)\]]")  # a point or a list, as in (3,5)
_DOTTED_PRICE = regex.compile(r"\.\d{3} ?\p{Currency_Symbol}")
_THOUSANDS = r"[1-9]\d{0,2}(?:GAP\d{3})+"
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"


def _form(decimal_mark: str, gaps: str, *other_groupings: str) -> regex.Pattern[str]:
    groupings = [_THOUSANDS.replace("GAP", regex.escape(gap)) for gap in gaps]
    whole = "|".join([r"\d+", *groupings, *other_groupings])
    return regex.compile(rf"(?P<whole>{whole})(?:[{decimal_mark}](?P<fraction>\d+))?")


_FORMS = {".": _form(".", ",' ", _LAKHS), ",": _form(",", ".' ")}


@lru_cache(maxsize=4096)
def with_plain_numbers(text: str) -> str:
    """Each number loses its thousands separators and trailing zeros, so "1.234,50" becomes "1234.5"."""
    usual_mark = _decimal_mark(text)

    def rewrite(numeral: regex.Match[str]) -> str:
        values = _values(numeral)
        if not values:  # a version, a date or a list
            return numeral[0]
        return values.get(usual_mark) or next(iter(values.values()))

    return _NUMERAL.sub(rewrite, text)


def _decimal_mark(text: str) -> str:
    """Decide how to read "1.234" and "1,234". The mark is the point, unless the text shows that it is the comma."""
    marks: set[str] = set()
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
    values = {}
    for mark, form in _FORMS.items():
        if number := form.fullmatch(numeral[0]):
            whole = regex.sub(r"\D", "", number["whole"])
            fraction = (number["fraction"] or "").rstrip("0")
            values[mark] = f"{whole}.{fraction}" if fraction else whole
    return values
