"""Finds the passwords and tokens in the URLs of any text. The rest of a URL is no secret."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from toolcall_lab.redaction.spellings import is_already_hidden, is_ordinary, looks_random, spellings

_URL_AFTER_SCHEME = re.compile(r"""(?<=://)[^\s"<>`\\\u2000-\uffff]++""")
# This matches ://user:password@ and ://user@.
_LOGIN = re.compile(
    r"""
    :// (?P<user> [^\s"<>\[\]:/?\#@]*+ )
    (?: : (?! \d{1,5} [/?\#\\',;)|] )                                   # a colon, but not that of a port
        (?P<password> [^\s"<>@]{,2000}+ (?: @ [^\s"'<>@/?\#,;\\]* )* )  # people leave / and @ unescaped
    )? @
    """,
    re.VERBOSE,
)
# This matches name=value in a query.
_PARAMETER = re.compile(
    r"""
    (?<=[?&;#]) (?P<name> [\w.-]++ )
    = (?P<value> [^&;#']* [^&;#'.,:!?*)\]}] )   # punctuation at its end belongs to the sentence
    """,
    re.VERBOSE,
)
_SECRET_PARAMETER = re.compile(r"(?i)(?:token|secret|pass(?:w(?:or)?d)?|pwd|signature|(?:api|access)[-_]?key)$")
_DOUBTFUL_PARAMETER = re.compile(r"(?i)(?:key|sig|auth(?:orization)?|credentials?|session(?:_?id)?|jwt|code|app_?id)$")
# This matches 20 or more characters between a URL's separators, as in /bot123456:ABC-DEF1234ghIkl/send.
LONG_PART = re.compile(r"(?<![\w:~-])[\w:~-]{19,}\w")
_HEXADECIMAL_RUN = re.compile(r"(?i)(?<![a-z\d])[a-f\d]++(?![a-z\d])")


def url_secrets(text: str) -> list[re.Pattern[str]]:
    """Returns patterns that find the passwords and tokens in the URLs of a text."""
    # Some writers of JSON escape & and /.
    text = re.sub(r"\\{1,4}u0026", "&", text)
    text = re.sub(r"\\{1,4}/", "/", text)

    urls = set()
    for url in _URL_AFTER_SCHEME.findall(text):
        urls.add(url)
        urls.update(_URL_AFTER_SCHEME.findall(unquote(url)))  # a URL may hold another, percent-encoded

    found = set(_secrets_in_logins(text))
    for url in urls:
        found.update(_secrets_in_logins(f"://{url}"), _secrets_in_path_and_query(url))

    patterns: set[str] = set()
    for before, secret, after in found:
        if not is_already_hidden(secret):
            patterns.update(_patterns(before, secret, after), _patterns(before, unquote(secret), after))
    return [re.compile(pattern) for pattern in patterns]


def _secrets_in_logins(text: str) -> Iterator[tuple[str, str, str]]:
    """Yields each secret in a `user:password@`, between the texts that stand before and after it."""
    for user, password in _LOGIN.findall(text):
        if password:
            yield ":", password, "@"
        if looks_random(user) or LONG_PART.fullmatch(user):  # a token may stand in place of the name
            yield "/", user, ""


def _secrets_in_path_and_query(url: str) -> Iterator[tuple[str, str, str]]:
    """Yields each secret after a URL's host, between the texts that stand before and after it."""
    for name, value in _PARAMETER.findall(url):
        is_likely_secret = _DOUBTFUL_PARAMETER.search(name) and not is_ordinary(value)
        if is_likely_secret or _SECRET_PARAMETER.search(name):
            yield f"{name}=", value, ""

    after_host = re.sub(r"^[^/?#]*", "", url)
    for part in LONG_PART.findall(after_host):
        if looks_random(_HEXADECIMAL_RUN.sub("", part)):  # a UUID or a commit's hash only names something
            yield "", part, ""


def _patterns(before: str, secret: str, after: str) -> Iterator[str]:
    """Yields patterns for one secret. A short or plain one is found only in its place, or as a whole word."""
    spelt = spellings(secret)
    if not is_ordinary(secret):
        yield spelt
        return
    opening = f"(?:(?<={re.escape(before)})|(?<=(?i:{re.escape(quote(before))})))"
    yield f"{opening}{spelt}(?={spellings(after)})"
    if len(secret) >= 4 and re.search(r"\w", secret):
        yield rf"(?:(?<![A-Za-z\d])|(?<=\\n)){spelt}(?![A-Za-z\d])"  # a word may follow an escaped line break
