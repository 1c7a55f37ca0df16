"""Keep web pages out. Any page that the user opens may send requests to a port on their machine."""

import socket
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

# Nobody can register a name that ends so, and thus no public page can have one.
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def why_refused(headers: Mapping[str, str], own_name: str) -> str | None:
    """Say why a request may not use the proxy, if so. `own_name` is the address that it listens on."""
    host = headers.get("host", "")
    has_other_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    is_from_other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")  # as an image's request says
    if has_other_origin or is_from_other_site:
        return "The proxy takes no request from a web page of another origin."
    # A page can point its own name at this machine, and is then of the same origin as the proxy.
    if not _is_private_name(host, own_name):
        return "The proxy does not answer to that name. Use its IP address, or give the name to --listen."
    return None


def _is_private_name(host: str, own_name: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    if "." not in name or name.endswith(_PRIVATE_ENDINGS):
        return True
    return _is_ip_address(name) or name in (own_name.lower(), socket.gethostname().lower())


def _is_ip_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
