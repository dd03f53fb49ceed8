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
from yarl import URL

from pagekin.collection import Collection
from pagekin.core.errors import PagekinError, UsageError
from pagekin.indexer.search.loops import warming_up
from pagekin.models.shipped import Model
from pagekin.web.access import Access
from pagekin.web.app import create_app
from pagekin.web.model_app import model_app

_USUAL_PORT = 8000
_WORTH_COMPILING = 5000  # pages, from which a server compiles its search loops at the start
_STOPPING_SECONDS = 3


class Server:
    """Holds its port from the moment that it is made. It makes any token that it needs and lacks."""

    def __init__(
        self,
        served: Collection | Model,
        host: str = "127.0.0.1",
        port: int | None = None,
        allowed_hosts: Sequence[str] = (),
        token: str | None = None,
        *,
        read_token: str | None = None,
        public: bool = False,
        public_search: bool = False,
        cors: Sequence[str] = (),
        allow_private: bool = False,
    ) -> None:
        _check_tokens(token, read_token, public)
        origins = frozenset(map(_origin, cors))
        if isinstance(served, Collection):
            served.health()  # a wrong folder is an error now, not at the first request
        self._served, self._socket = served, _listen(host, port)
        bound, port = self._socket.getsockname()[:2]
        address, names = ipaddress.ip_address(bound), [host, *allowed_hosts]
        if not address.is_loopback:
            names.append(socket.gethostname())
        is_exposed = not address.is_loopback or bool(allowed_hosts)  # another name means a proxy in front
        self.read_only = isinstance(served, Model) or not served.is_writable
        self.read_token = read_token or _new_token(is_exposed and not public)
        self.token = token or _new_token((is_exposed or bool(read_token)) and not self.read_only)
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{port}/"
        hosts = frozenset(map(str.lower, names))
        access = Access(
            hosts, self.token, self.read_token, self.read_only, public_search, origins, allow_private
        )
        self._app = model_app(served, access) if isinstance(served, Model) else create_app(served, access)
        config = uvicorn.Config(
            self._app, log_level="warning", lifespan="off", timeout_graceful_shutdown=_STOPPING_SECONDS
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        threading.Thread(target=self._warm_up, daemon=True).start()
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that callers get to clean up
        with suppress(KeyboardInterrupt), self._socket:
            self._uvicorn.run([self._socket])
        if not self.read_only:
            self._app.state.jobs.stop_all(_STOPPING_SECONDS)

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def _warm_up(self) -> None:
        """Loads the dictionary, the model and its kernels before anyone waits for them."""
        with suppress(PagekinError):  # whoever needs the missing part will be told
            texts = ["网页 pages"]
            if isinstance(self._served, Collection):
                self._served.search(texts[0])
                everything = self._served.search(limit=1)
                texts += [hit.snippet for hit in everything.hits]
                if everything.total >= _WORTH_COMPILING:
                    with warming_up():
                        self._served.search(texts[-1][:30] + " " + texts[-1][30:60], plain=True, match="any")
            self._served.classify([{"text": text} for text in texts], explain=True, jobs=1)


def _check_tokens(token: str | None, read_token: str | None, public: bool) -> None:
    for name, given in ("PAGEKIN_TOKEN", token), ("PAGEKIN_READ_TOKEN", read_token):
        if given and not re.fullmatch(r"[\w.~+/=-]{16,}", given, re.ASCII):
            raise UsageError(f"{name} must be 16 or more letters, digits or characters of -._~+/=")
    if read_token and read_token == token:
        raise UsageError("PAGEKIN_READ_TOKEN must differ from PAGEKIN_TOKEN, or every reader could write.")
    if read_token and public:
        raise UsageError("--public lets anyone read, but PAGEKIN_READ_TOKEN is set. Leave out one of them.")


def _new_token(is_needed: bool) -> str | None:
    return secrets.token_urlsafe(24) if is_needed else None


def _origin(given: str) -> str:
    """As a browser spells it in the Origin header."""
    with suppress(ValueError):
        url = URL(given.strip())
        if url.scheme in ("http", "https") and url.host and "*" not in given and url.path_qs == "/":
            return str(url.origin())
    raise UsageError(f"--cors takes one site without a path, such as https://example.com, not {given!r}.")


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
