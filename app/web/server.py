"""Listens, and runs the app until it is stopped."""

import errno
import ipaddress
import re
import secrets
import signal
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

import uvicorn

from pagekin.collection import Collection
from pagekin.core.errors import PagekinError, UsageError
from pagekin.web.app import create_app
from pagekin.web.guard import Access

_USUAL_PORT = 8000


class Server:
    """Holds its port from the moment that it is made."""

    def __init__(
        self,
        collection: Collection,
        host: str = "127.0.0.1",
        port: int | None = None,
        allowed_hosts: Sequence[str] = (),
        token: str | None = None,
    ) -> None:
        if token and not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
            raise UsageError("PAGEKIN_TOKEN must be 16 or more letters, digits or characters of -._~+/=")
        collection.health()  # a wrong folder is an error now, not at the first request
        self._collection, self._socket = collection, _listen(host, port)
        bound, port = self._socket.getsockname()[:2]
        address, names = ipaddress.ip_address(bound), [host, *allowed_hosts]
        if not address.is_loopback:
            names.append(socket.gethostname())
        is_private = address.is_loopback and not allowed_hosts  # another name means a proxy in front
        self.token = token or (None if is_private else secrets.token_urlsafe(24))
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{port}/"
        app = create_app(collection, Access(frozenset(map(str.lower, names)), self.token))
        config = uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=3)
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        threading.Thread(target=self._warm_up, daemon=True).start()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that callers get to clean up
        with suppress(KeyboardInterrupt), self._socket:
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _warm_up(self) -> None:
        """Loads the dictionary, the model and its kernels before anyone waits for them."""
        with suppress(PagekinError):  # whoever needs the missing part will be told
            self._collection.search("网页 pages")
            hits = self._collection.search(limit=1).hits
            self._collection.classify([{"text": hit.snippet} for hit in hits], explain=True, jobs=1)


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        family = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0][0]
        listener = socket.create_server((host, _USUAL_PORT if port is None else port), family=family)
    except (OSError, UnicodeError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _listen(host, 0)
        reason = getattr(error, "strerror", error)
        raise PagekinError(f"Cannot listen on {host!r}: {reason}. Give another --port or --host.") from error
    # Without this, a body waits some 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
