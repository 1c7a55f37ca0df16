"""Reads and shows the address of a server."""

import re
from base64 import b64encode

import httpx

from toolcall_lab.errors import LabError
from toolcall_lab.records import digest
from toolcall_lab.redaction import hide, suspect


def public_address(host: str) -> str:
    """Without the password, path or query, any of which may be a key."""
    scheme, place, rest = re.findall(r"(?s)^(\w+://)?(?:[^/?]*@)?([^/?#]*)/?(.*)", host)[0]
    return scheme + place + (f"/#{digest(rest)[:6]}" if rest else "")  # which tells such hosts apart


def as_url(host: str) -> httpx.URL:
    try:
        url = httpx.URL(host if "://" in host else f"http://{host}")
    except httpx.InvalidURL as error:  # it goes on to quote a part, which may be of a password
        raise LabError(f"The host is not a valid address: {str(error).partition(':')[0]}.") from None
    hide(url.password or url.username)
    for part in url.path.split("/"):
        suspect(part, after="/")
    for name, value in url.params.items():
        suspect(value or name, after="=" if value else "?")
    hide(b64encode(f"{url.username}:{url.password}".encode()).decode())  # as the Authorization header has them
    return url
