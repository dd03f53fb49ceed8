"""Names and connections are stubbed: whatever is asked for, only the test's own server is reached."""

import ipaddress
import socket
from types import SimpleNamespace

import pytest

from pagekin.crawler.fetch.addresses import is_public
from pagekin.crawler.fetch.fetch_one import fetch_record
from support.sites import page, redirect

PUBLIC = "93.184.216.34"


@pytest.fixture
def net(serve, monkeypatch):
    net = SimpleNamespace(site=serve({}), names={"news.test": PUBLIC, "inner.test": "10.0.0.5"}, dialled=[])
    connect = socket.socket.connect

    def resolve(host, port, *args, **kwargs):
        answer = net.names.get(host, host)
        answer = answer() if callable(answer) else answer
        try:
            ipaddress.ip_address(answer)
        except ValueError:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name") from None
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (answer, port or 0))]

    def dial(self, address):
        net.dialled.append(address[0])
        connect(self, net.site.server_address)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", dial)
    return net


@pytest.mark.parametrize(
    "address",
    [
        *(
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "0.0.0.0",
            "127.1",
        ),
        *(
            "224.0.0.1",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_links_redirects_and_names_cannot_lead_inward(net, crawler):
    net.site.routes = {
        "/": page("home", "http://inner.test/", "http://192.168.0.9/", "/go", "/fine"),
        "/go": redirect("http://127.0.0.1/"),
        "/fine": page("fine"),
    }
    result = crawler("http://news.test/", allow_sites=["*"])
    assert set(net.dialled) == {PUBLIC}
    assert result.added == 2 and result.reasons["private_address"] == 3
    assert "private" in fetch_record("http://news.test/go").reason
    assert set(net.dialled) == {PUBLIC}


def test_a_name_that_turns_private_is_refused_then_and_later(net, crawler):
    answers = iter([PUBLIC])
    net.names["news.test"] = lambda: next(answers, "10.0.0.5")
    for _ in range(2):
        assert crawler("http://news.test/").reasons == {"private_address": 1}
    assert not net.dialled


def test_a_private_row_in_a_public_list_needs_permission(net, crawler):
    net.site.routes = {"/a": page("one"), "/b": page("two")}
    listed = {"http://inner.test/a": (), "http://news.test/b": ()}
    result = crawler(listed=listed)
    assert result.failure and "--allow-private" in result.advice[0] and set(net.dialled) == {PUBLIC}
    assert crawler(listed=listed, allow_private=True).added == 1


def test_a_seed_that_redirects_to_www(net, crawler):
    net.names["www.news.test"] = PUBLIC
    www = "http://www.news.test/"
    net.site.routes = {
        "/": lambda request: page("home", "/a") if "www" in request.headers["Host"] else redirect(www),
        "/a": page("article"),
    }
    assert crawler("http://news.test").added == 2


def test_a_private_proxy_is_used_but_not_for_private_pages(net, crawler, monkeypatch):
    monkeypatch.setenv("http_proxy", net.site.url)
    net.site.routes = {"http://only-by-proxy.test/": page("home", "http://inner.test/")}
    result = crawler("http://only-by-proxy.test/", allow_sites=["*.test"])
    assert result.added == 1 and result.reasons == {"private_address": 1}
    assert set(net.dialled) == {"127.0.0.1"} and not any("inner" in path for path in net.site.paths)


def test_no_proxy_is_honoured(net, crawler, monkeypatch):
    monkeypatch.setenv("http_proxy", net.site.url)
    monkeypatch.setenv("no_proxy", "news.test")
    net.site.routes = {"/": page("home")}
    assert crawler("http://news.test/").added == 1 and set(net.dialled) == {PUBLIC}


def test_an_unknown_name_is_explained(net, crawler):
    result = crawler("http://nowhere.test/")
    assert result.failure and "no address was found for nowhere.test" in result.advice[0]
