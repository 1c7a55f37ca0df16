"""The two ways in which the kit fails. What a model does wrong is an outcome, never an exception.

Secrets are removed here: from every error as it is made, and from every trial as it is stored.
"""

import os
import re
import warnings
from collections.abc import Iterable
from urllib.parse import quote

# In the metadata of a notebook's output: trials are missing, so a batch should run the job again.
INCOMPLETE = "toolcall_lab_incomplete"

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(r"(?i)(?:(?<![a-z])(?:api)?key|token|secret|passw(?:or)?d)$")
# Placeholders such as "ollama" or "EMPTY" also occur in honest text.
_ORDINARY = re.compile(r".{0,5}|[A-Z]?[a-z]{,11}|[A-Z]{,11}|[\d.-]{,11}")
_URL = re.compile(r"(?<=://)[^\s\"'<>]++|(?<!\S)/[^\s\"'<>?]*+\?[^\s\"'<>]++")
_IN_URL = re.compile(r"^[^/?]*(?=@)|(?<==)[^&]*[^&.,:;)]|(?<![^\W_])(?=[a-zA-Z]*+\d)[a-zA-Z\d]{20,}+")
_LABELLED = re.compile(
    r"""(?i)(\b(?:Bearer|Basic) |(?:api[-_]?key|[-_]token|secret|password)["']?(?:=|: ?)["']?)([\w.~+/=-]*[\w=])"""
)
_given: set[str] = set()


def hide(*values: str) -> None:
    """Treat these as secrets from now on."""
    _given.update(values)


def known_secrets(messages: str = "") -> list[str]:
    """With any that stand in these error messages. The longest come first, since one may hold another."""
    values = [*_given, *(os.environ[name].strip() for name in os.environ if _SECRET_NAME.search(name))]
    values += [part for url in _URL.findall(messages) for part in _IN_URL.findall(url)]
    values += [value for _, value in _LABELLED.findall(messages)]
    secrets = {value for value in values if not _ORDINARY.fullmatch(value)} - {HIDDEN}
    return sorted(secrets | {quote(value, safe="", errors="replace") for value in secrets}, key=len, reverse=True)


def without(secrets: Iterable[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text


def redacted(message: str) -> str:
    """An error's text without known secrets, or anything that stands where a secret would."""
    return _URL.sub(lambda url: _IN_URL.sub(HIDDEN, url[0]), without(known_secrets(message), message))


class _Redacted(Exception):
    def __init__(self, *arguments: object) -> None:
        super().__init__(*(redacted(each) if isinstance(each, str) else each for each in arguments))


class LabError(_Redacted, ValueError):
    """The request cannot work as given. The message names the cause and the remedy."""


class ToolsUnsupported(LabError):
    """The model's template has no place for tools."""


class Outage(_Redacted, RuntimeError):
    """The server gave no usable answer. It may next time, so this is retried and never scored."""

    retry_after = 0.0  # seconds, if the server asked for a pause


def plain_warnings() -> None:
    """A warning's usual form shows a line of the kit's source, and would put local paths into a saved notebook."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
