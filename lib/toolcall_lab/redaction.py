"""Secrets are removed here: from every error as it is made, and from every trial as it is stored."""

import json
import logging
import os
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import groupby
from typing import Any
from urllib.parse import quote, unquote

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
_LOGIN = re.compile(
    r"""(?x) :// (?P<user> [^\s"<>\[\]:/?\#@]*+ )
    (?: : (?! \d{1,5} [/?\#\\',;)|] )  # a colon, but not that of a port
        (?P<password> [^\s"<>@]{,2000}+ (?: @ [^\s"'<>@/?\#,;\\]* )* )  # people leave / and @ unescaped
    )? @"""
)
_WHOLE_URL = re.compile(r"""(?<=://)[^\s"<>`\\\u2000-\uffff]++""")
_PARAMETER = re.compile(r"(?<=[?&;#])([\w.-]++)=([^&;#']*[^&;#'.,:!?*)\]}])")
_SECRET_PARAMETER = re.compile(r"(?i)(?:token|secret|pass(?:w(?:or)?d)?|pwd|signature|(?:api|access)[-_]?key)$")
_DOUBTFUL_PARAMETER = re.compile(r"(?i)(?:key|sig|auth(?:orization)?|credentials?|session(?:_?id)?|jwt|code|app_?id)$")
_LONG_PART = re.compile(r"(?<![\w:~-])[\w:~-]{19,}\w")
_HEXADECIMAL = re.compile(r"(?i)(?<![a-z\d])[a-f\d]++(?![a-z\d])")
_HTML_NAMES = {"&": "&amp;", "'": "&#x27;", '"': "&quot;", "<": "&lt;", ">": "&gt;"}
Pattern = re.Pattern[str]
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


def known_secrets(messages: str = "") -> list[Pattern]:
    """Returns a pattern for each secret that is known by now, and for each that stands in these error messages."""
    hide_variables(os.environ)
    values = [*_given, *(_suspected if messages else ()), *("".join(groups) for groups in _LABELLED.findall(messages))]
    values += [part[0] for url in _URL.findall(messages) for part in _IN_URL.finditer(url) if _is_secret(part)]
    values = [value for value in set(values) if not _ORDINARY.fullmatch(value) and HIDDEN[:-1] not in value]
    return [re.compile(_spellings(value)) for value in values]


def url_secrets(text: str) -> list[Pattern]:
    """Returns patterns for the passwords and tokens in the URLs of a text. The rest of a URL is no secret."""
    text = re.sub(r"\\{1,4}/", "/", re.sub(r"\\{1,4}u0026", "&", text))  # as some writers of JSON spell them
    urls = _WHOLE_URL.findall(text)
    # A URL may hold another, percent-encoded.
    inner_urls = [inner for url in urls for inner in _WHOLE_URL.findall(unquote(url))]
    found = _in_logins(text)
    for url in {*urls, *inner_urls}:
        found |= _in_logins(f"://{url}") | _in_path_and_query(url)
    patterns = set()
    for before, value, after in found:
        if HIDDEN[:-1] not in value:
            patterns |= _patterns(before, value, after) | _patterns(before, unquote(value), after)
    return list(map(re.compile, patterns))


def _in_logins(text: str) -> set[tuple[str, str, str]]:
    """Returns each secret in a `user:password@`, between the texts that stand before and after it."""
    found = set()
    for user, password in _LOGIN.findall(text):
        if password:
            found.add((":", password, "@"))
        if _RANDOM.search(user) or _LONG_PART.fullmatch(user):  # a token may stand in place of the name
            found.add(("/", user, ""))
    return found


def _in_path_and_query(url: str) -> set[tuple[str, str, str]]:
    """Returns each secret after a URL's host, between the texts that stand before and after it."""
    found = set()
    for name, value in _PARAMETER.findall(url):
        is_doubtful = _DOUBTFUL_PARAMETER.search(name) and not _ORDINARY.fullmatch(value)
        if is_doubtful or _SECRET_PARAMETER.search(name):
            found.add((f"{name}=", value, ""))
    after_host = re.sub(r"^[^/?#]*", "", url)
    for part in _LONG_PART.findall(after_host):
        if _RANDOM.search(_HEXADECIMAL.sub("", part)):  # a UUID or a commit's hash only names something
            found.add(("", part, ""))
    return found


def _patterns(before: str, value: str, after: str) -> set[str]:
    """Returns patterns for one secret. A short or plain one is not looked for inside other words."""
    spelt = _spellings(value)
    if not _ORDINARY.fullmatch(value):
        return {spelt}
    opening = f"(?:(?<={re.escape(before)})|(?<=(?i:{re.escape(quote(before))})))"
    in_place = f"{opening}{spelt}(?={_spellings(after)})"
    as_word = rf"(?:(?<![A-Za-z\d])|(?<=\\n)){spelt}(?![A-Za-z\d])"
    is_word = len(value) >= 4 and re.search(r"\w", value)
    return {in_place, as_word} if is_word else {in_place}


def _spellings(secret: str) -> str:
    """Returns a pattern for a secret as it is, and as a URL, JSON, Markdown or HTML would escape it."""
    return "".join(map(_character_spellings, secret))


def _character_spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    spellings = []
    for each in " +" if character in " +" else character:
        in_url = "".join(f"%(?:25)?{byte:02x}" for byte in each.encode(errors="replace"))
        in_html = re.escape(_HTML_NAMES.get(each, each))
        spellings += [f"(?i:{in_url})", rf"(?i:\\{{1,4}}u{ord(each):04x})", in_html, rf"\\{{,4}}{re.escape(each)}"]
    return f"(?:{'|'.join(spellings)})"


def positions(patterns: Iterable[Pattern], text: str) -> set[int]:
    """Returns the index of every character of the text that is part of a match."""
    return {index for pattern in patterns for found in pattern.finditer(text) for index in range(*found.span())}


def replaced(text: str, indices: set[int], marker: str) -> str:
    """Returns the text with the marker in place of each run of characters at these indices."""
    if not indices:
        return text
    runs = groupby(enumerate(text), key=lambda numbered: numbered[0] in indices)
    return "".join(marker if is_secret else "".join(character for _, character in run) for is_secret, run in runs)


def without(secrets: Iterable[Pattern], text: str) -> str:
    return replaced(text, positions(secrets, text), HIDDEN)


def without_known(text: str) -> str:
    """Unlike `redacted`, it keeps what only stands where a secret would."""
    return without(known_secrets(), text)


def redacted(message: str) -> str:
    """An error's text without known secrets, or anything that stands where a secret would."""
    message = without([*known_secrets(message), *url_secrets(message)], message)
    return _URL.sub(lambda url: _IN_URL.sub(lambda part: HIDDEN if _is_secret(part) else part[0], url[0]), message)


def result_to_keep(result: Any) -> Any:
    """Returns a canned result as a case holds it: unchanged, or as text without the secrets in its URLs."""
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    if not (secrets := url_secrets(text)):
        return result
    # The hash gives an edited secret new trials. It is too short to tell what the secret is.
    return f"{without(secrets, text)} #{sha256(text.encode(errors='replace')).hexdigest()[:4]}"


def hide_in_request_log() -> None:
    """Keeps secrets out of the line that httpx logs for each request, which holds the whole URL."""
    logging.getLogger("httpx").addFilter(_hide_in_record)


def _hide_in_record(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    record.msg, record.args = without([*known_secrets(), *url_secrets(message)], message), ()
    return True
