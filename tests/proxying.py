"""Run the proxy in a thread, for as long as a test needs it."""

import threading
from contextlib import contextmanager

from toolcall_lab.proxy.serving import ProxyServer


@contextmanager
def proxy_to(host, **more):
    proxy = ProxyServer(host, 0, **more)
    thread = threading.Thread(target=proxy.serve, daemon=True)
    thread.start()
    try:
        yield proxy.url
    finally:
        proxy.stop()
        thread.join(10)
