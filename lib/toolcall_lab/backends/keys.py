"""Decides which API key a server is sent. A key goes only to the server that it is meant for."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from ipaddress import ip_address

import httpx

from toolcall_lab.backends.addresses import as_url
from toolcall_lab.errors import LabError
from toolcall_lab.files.env_file import env_file_values, secret
from toolcall_lab.redaction import hide

OPENAI = "https://api.openai.com/v1"
NAMED_KEYS = "TOOLCALL_LAB_KEYS"  # holds ADDRESS=KEY for each server, with spaces between

# The key of a user's own ChatOpenAI, while it is being diagnosed. A Setup is stored, so it cannot carry one.
borrowed_key: ContextVar[str | None] = ContextVar("borrowed_key", default=None)


def named_key(url: httpx.URL) -> str:
    """Returns the key that the user has named for this server, or an empty string."""
    keys = {}
    for number, entry in enumerate(secret(NAMED_KEYS).split(), 1):
        address, _, key = entry.partition("=")
        if "://" not in address or not key:  # the entry may be a bare key, so it is not quoted
            raise LabError(f"Entry {number} of {NAMED_KEYS} is not ADDRESS=KEY, with an address that starts with http.")
        hide(key)
        keys[_origin(as_url(address))] = key
    return keys.get(_origin(url), "")


def key_header(key: str) -> dict[str, str]:
    """Returns the header that carries a key, or no header if the key is empty."""
    return {"Authorization": f"Bearer {key}"} if key else {}


def how_to_name_a_key(url: httpx.URL) -> str:
    """Returns the advice for a server that refuses a request for want of a key."""
    address = f"{url.scheme}://{url.netloc.decode()}"
    return f"To give it a key, set {NAMED_KEYS}={address}=... in the environment or in .env."


def llama_server_key(url: httpx.URL) -> str:
    """Returns the key for a llama-server. LLAMA_API_KEY names no address, so it stays on this machine."""
    local_key = secret("LLAMA_API_KEY")
    hide(local_key)
    if _is_loopback(url.host):
        return named_key(url) or local_key
    return named_key(url)


def openai_base_url() -> str:
    """Returns the address for an `openai:` model that is given no host."""
    return _base_url(os.environ) or _base_url(env_file_values()) or OPENAI


def is_openai_server(url: httpx.URL) -> bool:
    """Says whether the exported OPENAI_ variables, such as OPENAI_CUSTOM_HEADERS, are meant for this server."""
    return _is_one_of(url, OPENAI, _base_url(os.environ))


def openai_key(url: httpx.URL) -> str:
    """Returns the key for a server that speaks OpenAI's protocol, or an empty string."""
    in_file = env_file_values()
    openai_keys = [_key(os.environ), _key(in_file)]
    clients_key = (borrowed_key.get() or "").strip()
    hide(*openai_keys, clients_key)
    # A ChatOpenAI that is given no key takes OPENAI_API_KEY, whatever its server.
    if clients_key and clients_key not in openai_keys:
        return clients_key
    return named_key(url) or _key_for(url, os.environ, in_file) or _key_for(url, in_file, os.environ)


def _key_for(url: httpx.URL, variables: Mapping[str, str], others: Mapping[str, str]) -> str:
    """Returns the OPENAI_API_KEY among `variables` if it is meant for this server, and else an empty string."""
    address = _base_url(variables)
    if not address and not _key(others):  # an address that has a key beside it gets no other
        address = _base_url(others)
    return _key(variables) if _is_one_of(url, OPENAI, address) else ""


def _key(variables: Mapping[str, str]) -> str:
    return variables.get("OPENAI_API_KEY", "").strip()


def _base_url(variables: Mapping[str, str]) -> str:
    return (variables.get("OPENAI_BASE_URL") or variables.get("OPENAI_API_BASE") or "").strip()


def _is_one_of(url: httpx.URL, *addresses: str) -> bool:
    return any(_origin(as_url(address)) == _origin(url) for address in addresses if address)


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    """Returns the scheme, name and port, which together say whether two addresses are of one server."""
    usual_port = {"http": 80, "https": 443}.get(url.scheme)
    return url.scheme, url.host, url.port or usual_port


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified  # 0.0.0.0 is where a server on this machine listens
