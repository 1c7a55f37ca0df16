"""Tells a secret from an ordinary word, and builds the pattern that finds a secret however it is escaped."""

import re

HIDDEN = "[hidden]"
_HTML_ESCAPES = {"&": "&amp;", "'": "&#x27;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}
_ORDINARY = re.compile(
    r"""
      .{0,5}              # anything very short
    | [A-Z]?[a-z]{,11}    # ollama
    | [A-Z]{,11}          # EMPTY
    | [\d.-]{,11}         # 2024-07-23
    """,
    re.VERBOSE,
)
_RANDOM = re.compile(
    r"""
      (?<![a-z\d]) (?=[a-z\d]{8})                         # a run of at least 8 letters and digits ...
      [a-z\d]{,99}? (?: [a-z]\d++[a-z] | \d[a-z]++\d )    # ... that changes from one to the other and back
    | (?<![a-z\d]) (?=[a-z]*+\d) [a-z\d]{20}              # a run of at least 20, with a digit
    | [a-f\d]{8} (?:-[a-f\d]{4}){3}                       # a UUID
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_ordinary(value: str) -> bool:
    """Says whether a value may also occur in honest text, as the placeholder keys "ollama" and "EMPTY" do."""
    return bool(_ORDINARY.fullmatch(value))


def looks_random(value: str) -> bool:
    """Says whether a value mixes letters and digits as no word, model name or date does."""
    return bool(_RANDOM.search(value))


def is_already_hidden(value: str) -> bool:
    return HIDDEN[:-1] in value  # the closing bracket may have been taken for punctuation


def spellings(secret: str) -> str:
    """Returns a pattern for a secret as it is, and as a URL, JSON, Markdown or HTML would escape it."""
    return "".join(_character_spellings(character) for character in secret)


def _character_spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    # A URL's query may write a space as a plus sign.
    equivalents = " +" if character in " +" else character
    forms = []
    for each in equivalents:
        percent_encoded = "".join(f"%(?:25)?{byte:02x}" for byte in each.encode(errors="replace"))
        forms += [
            f"(?i:{percent_encoded})",  # %2F, or %252F when it is encoded twice
            rf"(?i:\\{{1,4}}u{ord(each):04x})",  # \u002f
            re.escape(_HTML_ESCAPES.get(each, each)),
            rf"\\{{,4}}{re.escape(each)}",  # / or \/
        ]
    return f"(?:{'|'.join(forms)})"
