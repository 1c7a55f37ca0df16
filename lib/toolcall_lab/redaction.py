"""Secrets are removed here: from every error as it is made, and from every trial as it is stored."""

import os
import re
from collections.abc import Iterable, Mapping

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(r"(?i)(?:(?:api|access|private|secret)_?key|token|secret|passw(?:or)?d)$")
_DOUBTFUL_NAME = re.compile(r"(?i)(?<![a-z])key$")  # SERPAPI_KEY is a secret, and SORT_KEY is not
# Placeholders such as "ollama" or "EMPTY" also occur in honest text.
_ORDINARY = re.compile(r".{0,5}|[A-Z]?[a-z]{,11}|[A-Z]{,11}|[\d.-]{,11}")
# Letters and digits mixed as in no word, model name or date.
_RANDOM = re.compile(
    r"""(?ix) (?<![a-z\d]) (?=[a-z\d]{8}) [a-z\d]{,99}? (?:[a-z]\d++[a-z] | \d[a-z]++\d)
    | (?<![a-z\d]) (?=[a-z]*+\d) [a-z\d]{20} | [a-f\d]{8} (?:-[a-f\d]{4}){3}"""
)
_URL = re.compile(r"(?<=://)[^\s\"'<>]++|(?<!\S)/[^\s\"'<>?]*+\?[^\s\"'<>]++")
_IN_URL = re.compile(r"(?P<sure>^[^/?]*(?=@)|(?<==)[^&]*[^&.,:;)])|(?<![\w:~-])[\w:~-]{19,}\w")
_LABELLED = re.compile(
    r"""(?ix) (?: authorization ["']? \s* [:=,] \s* b?["']? (?:[a-z]+\ )? | \bBearer\ (?![a-z]+\b(?![-_])) )
      ([\w.~+/=:-]*[\w=])
    | (?: (?:api|access|private|secret)[-_\ ]?key | token | secret | passw(?:or)?d | \bpwd ) ["']? \ ? [=:] \ ?
      (?: '([^'\n]*)' | "([^"\n]*)" | ([^\s"'&,;]*[^\s"'&,;.:)}\]]) )"""
)
_given: set[str] = set()
_suspected: set[str] = set()


def hide(*values: str) -> None:
    """Treat these as secrets from now on."""
    _given.update(values)


def suspect(value: str, after: str) -> None:
    """For what may be a key or an honest name. Unless it looks random, a reply keeps it where `after` is not before."""
    if not _ORDINARY.fullmatch(value):
        _suspected.add(value)
        hide(value if _RANDOM.search(value) else after + value)


def hide_variables(variables: Mapping[str, str | None]) -> None:
    for name in variables:
        if _SECRET_NAME.search(name):
            hide((variables[name] or "").strip())
        elif _DOUBTFUL_NAME.search(name):
            suspect((variables[name] or "").strip(), after=f"{name}=")


def _is_secret(part: re.Match[str]) -> bool:
    return bool(part["sure"] or _RANDOM.search(part[0]))


def known_secrets(messages: str = "") -> list[str]:
    """With any that stand in these error messages."""
    hide_variables(os.environ)
    values = [*_given, *(_suspected if messages else ()), *("".join(groups) for groups in _LABELLED.findall(messages))]
    values += [part[0] for url in _URL.findall(messages) for part in _IN_URL.finditer(url) if _is_secret(part)]
    return [value for value in set(values) if not _ORDINARY.fullmatch(value) and HIDDEN[:-1] not in value]


def without(secrets: Iterable[str], text: str) -> str:
    """However a URL may spell them. The longest go first, since one may hold another."""

    def spellings(character: str) -> str:
        alike = " +" if character in " +" else character
        escaped = ("".join(f"%{byte:02x}" for byte in each.encode(errors="replace")) for each in alike)
        return character if character.isalnum() else f"(?:[{re.escape(alike)}]|(?i:{'|'.join(escaped)}))"

    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub("".join(map(spellings, secret)), HIDDEN, text)
    return text


def without_known(text: str) -> str:
    """Unlike `redacted`, it keeps what only stands where a secret would."""
    return without(known_secrets(), text)


def redacted(message: str) -> str:
    """An error's text without known secrets, or anything that stands where a secret would."""
    message = without(known_secrets(message), message)
    return _URL.sub(lambda url: _IN_URL.sub(lambda part: HIDDEN if _is_secret(part) else part[0], url[0]), message)
