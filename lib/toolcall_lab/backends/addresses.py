"""Reads the address of a server, and keeps any key in it from being shown."""

import ipaddress
import os
import re
from base64 import b64encode
from contextlib import suppress

import httpx

from toolcall_lab.errors import LabError
from toolcall_lab.records import digest
from toolcall_lab.redaction import hide, suspect

USUAL_HOST = "127.0.0.1:11434"  # of Ollama
_LOOPBACK_FOR_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # OLLAMA_HOST also says where a server listens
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


def ollama_url(host: str) -> httpx.URL:
    """Reads a host as Ollama reads OLLAMA_HOST, where the scheme, the name and the port may each be left out."""
    scheme, _, rest = host.strip().strip("\"'").rpartition("://")
    name_and_port = re.split("[/?]", rest)[0]
    path = rest.removeprefix(name_and_port)
    with suppress(ValueError):
        name_and_port = f"[{ipaddress.IPv6Address(name_and_port)}]"
    if not name_and_port or name_and_port.startswith(":"):
        name_and_port = "127.0.0.1" + name_and_port

    url = as_url(f"{scheme or 'http'}://{name_and_port}{path}")
    if not scheme and not re.search(r":\d+$", name_and_port):
        url = url.copy_with(port=11434)
    return url.copy_with(host=_LOOPBACK_FOR_ANY_ADDRESS.get(url.host, url.host))


def users_ollama() -> str:
    """Returns the host at which Ollama's own clients look for their server."""
    return os.environ.get("OLLAMA_HOST", "").strip() or USUAL_HOST


def public_address(host: str) -> str:
    """Returns a host without its password, path or query, any of which may be a key."""
    scheme, place, rest = _ADDRESS.findall(host)[0]
    if not rest:
        return scheme + place
    return f"{scheme}{place}/#{digest(rest)[:6]}"  # the hash tells such hosts apart


def without_v1(url: httpx.URL) -> httpx.URL:
    """Returns a server's address without the final /v1 that OpenAI's clients are given."""
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/v1"))
