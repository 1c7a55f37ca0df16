"""Reads the address of a server, and keeps any key in it from being shown."""

import re
from base64 import b64encode

import httpx

from toolcall_lab.errors import LabError
from toolcall_lab.records import digest
from toolcall_lab.redaction import hide, suspect

# This takes apart any text, such as https://me:secret@example.com:8000/v1?key=KEY, even one that is no valid address.
_ADDRESS = re.compile(
    r"""
    ^ (?P<scheme> \w+:// )?
    (?: [^/?]* @ )?              # user:password@
    (?P<place> [^/?#]* ) /?      # the name and port
    (?P<rest> .* )               # the path and query
    """,
    re.VERBOSE | re.DOTALL,
)


def as_url(host: str) -> httpx.URL:
    """Returns a host as a URL, and from then on treats as a secret whatever part of it may be a key."""
    if "://" not in host:
        host = f"http://{host}"
    try:
        url = httpx.URL(host)
    except httpx.InvalidURL as error:
        cause = str(error).partition(":")[0]  # the rest quotes a part, which may be of a password
        raise LabError(f"The host is not a valid address: {cause}.") from None

    hide(url.password or url.username)
    hide(b64encode(f"{url.username}:{url.password}".encode()).decode())  # as the Authorization header has them
    for part in url.path.split("/"):
        suspect(part, after="/")
    for name, value in url.params.items():
        if value:
            suspect(value, after="=")
        else:
            suspect(name, after="?")
    return url


def public_address(host: str) -> str:
    """Returns a host without its password, path or query, any of which may be a key."""
    scheme, place, rest = _ADDRESS.findall(host)[0]
    if not rest:
        return scheme + place
    return f"{scheme}{place}/#{digest(rest)[:6]}"  # the hash tells such hosts apart
