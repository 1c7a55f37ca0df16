"""What every server's client shares: which failures are outages, and how often to try."""

import re
from functools import cache

import httpx
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from toolcall_lab.errors import LabError, Outage

TIMEOUT_SECONDS = 600.0

retry_outages = retry(
    retry=retry_if_exception_type(Outage),
    stop=stop_after_attempt(3),
    wait=wait_exponential(multiplier=0.5),
    reraise=True,
)

tls = cache(httpx.create_ssl_context)  # slow to build


class NotFound(LabError):
    """The server has no such model."""


def failure(status: int, message: str) -> Exception:
    if status >= 500 or status in (408, 429):
        return Outage(f"HTTP {status}: {message}")
    return NotFound(message) if status == 404 else LabError(message)


def public_address(host: str) -> str:
    """Without the password that it may hold."""
    return re.sub(r"[^/]*@", "", host)
