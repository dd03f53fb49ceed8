"""Web sites on loopback, for crawling."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pagekin.core.page import Page, Record
from pagekin.crawl.crawl import crawl
from pagekin.crawler.fetch import throttle
from pagekin.crawler.options import CrawlOptions
from pagekin.indexer.analysis.settings import Analysis
from pagekin.store.store import Store


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def page(text, *links, head=""):
    menu = "".join(f'<a href="{link}">link</a>' for link in links)
    return f"<html><head>{head}</head><body><nav>{menu}</nav><article><p>{text}</p></article></body></html>"


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def word(number):
    """A different word for each number."""
    return "w" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def tree(size):
    """Pages in a binary tree under `/`."""
    routes = {
        f"/{n}": page(f"About {word(n)}.", *(f"/{k}" for k in (2 * n, 2 * n + 1) if k <= size))
        for n in range(1, size + 1)
    }
    routes["/"] = routes.pop("/1")
    return routes


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        site.requests.append((self.path, self.headers, time.monotonic()))
        reply = site.routes.get(self.path, site.default)
        if callable(reply):
            reply = reply(self)
        if reply is None:  # the route wrote what it wanted to
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in (
            {"Content-Type": "text/html", "Content-Length": len(body)} | reply.headers
        ).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    @property
    def is_https(self):
        return isinstance(self.connection, ssl.SSLSocket)

    def handle(self):
        with suppress(OSError):  # crawlers hang up
            super().handle()

    def log_message(self, *args):
        pass


class Site(ThreadingHTTPServer):
    """A route is HTML, a `Reply`, or a function from the request to either."""

    request_queue_size = 64

    def __init__(self, routes, default=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.default, self.requests = routes, default or Reply(status=404), []
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, address):
        """With `tls`, the one port speaks both http and https."""
        with suppress(OSError):
            if self.tls and request.recv(1, socket.MSG_PEEK) == b"\x16":
                request = self.tls.wrap_socket(request, server_side=True)
            with request:
                super().finish_request(request, address)

    @property
    def paths(self):
        return [path for path, _, _ in self.requests]

    def times(self, path=None):
        return [when for asked, _, when in self.requests if path in (None, asked)]


@pytest.fixture
def serve(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(throttle, "FIRST_BACKOFF", 0.002)
    sites = []

    def start(*args, **kwargs):
        sites.append(Site(*args, **kwargs))
        return sites[-1]

    yield start
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A server's TLS settings for 127.0.0.1, and the file that makes a client trust them."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    return tls, folder / "cert"


@pytest.fixture
def trusted_tls(certificate, monkeypatch):
    """aiohttp reads SSL_CERT_FILE only once, when it is imported."""
    tls, file = certificate
    monkeypatch.setattr("aiohttp.connector._SSL_CONTEXT_VERIFIED", ssl.create_default_context(cafile=file))
    return tls


class Crawler:
    """A new collection, crawled without delay."""

    def __init__(self, path):
        self.store = Store(path)
        self.store.create(Analysis())

    def __call__(self, *urls, listed=None, **options):
        records = [
            Record(Page(url, url), labels=labels, source="list") for url, labels in (listed or {}).items()
        ]
        return crawl(self.store, urls, CrawlOptions(**{"delay": 0, "jobs": 1} | options), records)

    def pages(self):
        """The pages that are in the index, by path."""
        snapshot = self.store.snapshot()
        pairs = zip(snapshot.segments, snapshot.live, strict=True)
        keys = [key for segment, live in pairs for key in segment.columns.keys[live].tolist()]
        assert len(keys) == self.store.catalog.pages.count()
        return {_path(page.id): page for page in self.store.catalog.pages.get(keys).values()}

    def labels(self):
        catalog = self.store.catalog
        urls = {key: url for key, url, _ in catalog.pages.addresses(0)}
        return {_path(urls[key]): given.labels for key, given in catalog.labels.of(urls).items()}


def _path(url):
    return "/" + url.split("/", 3)[3]


@pytest.fixture
def crawler(tmp_path, serve):
    made = Crawler(tmp_path / "collection")
    yield made
    made.store.close()
