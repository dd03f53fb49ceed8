import gzip
import time

import pytest

from pagekin.core.limits import PAGE_BYTES
from pagekin.core.page import Skip
from pagekin.crawler.fetch.fetch_one import fetch_record
from support.sites import Reply, page, redirect

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def raw(data):
    return lambda request: request.wfile.write(data) and None


def endless(chunk, pause=0.0):
    def route(request):
        request.wfile.write(HEAD + b"\r\n")
        while True:
            request.wfile.write(chunk)
            time.sleep(pause)

    return route


def bomb(request):
    return Reply(gzip.compress(bytes(PAGE_BYTES + 9), 1), headers={"Content-Encoding": "gzip"})


BAD = {
    "dripping": (endless(b"x", 0.02), "timeout"),
    "endless": (endless(b"x" * 65536), "too_large"),
    "bomb": (bomb, "too_large"),
    "dropped": (lambda request: None, "connection_failed"),
    "cut": (raw(HEAD + b"Content-Length: 999\r\n\r\n<p>half"), "connection_failed"),
    "not http": (raw(b"\x00\xffhello\r\n\r\n"), "connection_failed"),
    "bad chunk": (raw(HEAD + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"), "connection_failed"),
    "cut gzip": (
        Reply(gzip.compress(page("half of it").encode())[:-12], headers={"Content-Encoding": "gzip"}),
        "connection_failed",
    ),
    "false gzip": (Reply("<p>plain", headers={"Content-Encoding": "gzip"}), "connection_failed"),
    "error": (Reply(page("oops"), 500), "server_error"),
    "forbidden": (Reply(page("no"), 403), "http_error"),
    "no location": (Reply(status=302), "http_error"),
    "loop": (redirect("/bad"), "redirect_loop"),
    "image": (Reply(b"GIF89a", headers={"Content-Type": "image/gif"}), "not_html"),
    "pdf without a type": (Reply(b"%PDF-1.4\n1 0 obj <p>", headers={"Content-Type": None}), "not_html"),
    "script without a type": (Reply(b"var a = 1;", headers={"Content-Type": None}), "not_html"),
    "png as html": (Reply(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR some words"), "not_html"),
    "zip as html": (Reply(b"PK\x03\x04 word/document.xml"), "not_html"),
    "json as html": (Reply('{"code": 0, "text": "<p>hello</p>"}'), "not_html"),
    "blank": (Reply(""), "empty"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_response_costs_only_its_own_page(serve, crawler, name):
    route, reason = BAD[name]
    site = serve({"/": page("home", "/bad", "/good"), "/good": page("good"), "/bad": route})
    result = crawler(site.url, timeout=0.5 if reason == "timeout" else 30)
    assert set(crawler.pages()) == {"/", "/good"}
    assert result.reasons == {reason: 1} and result.skipped == 1
    assert not result.failure


@pytest.mark.parametrize(
    "reply",
    [
        Reply(page("新闻"), headers={"Content-Type": None}),
        Reply(page("新闻") + "\0\x08"),
        Reply(page("新闻").encode("utf-16")),
        Reply(gzip.compress(page("新闻").encode()), headers={"Content-Encoding": "x-gzip"}),
        Reply(page("新闻"), headers={"Content-Type": "application/xhtml+xml"}),
        Reply("新闻"),
    ],
)
def test_a_page_is_known_however_it_is_sent(serve, crawler, reply):
    crawler(serve({"/": reply}).url)
    assert crawler.pages()["/"].text == "新闻"


def test_a_redirect_to_no_address_is_counted(serve, crawler):
    assert crawler(serve({"/": redirect("http://[oops/")}).url).reasons == {"redirect": 1, "bad_url": 1}


def test_an_endless_chain_of_redirects_ends(serve, crawler):
    site = serve({"/robots.txt": ""}, default=lambda request: redirect(request.path + "x"))
    result = crawler(site.url)
    assert result.reasons == {"redirect": 11, "redirect_loop": 1} and result.failure


def test_bytes_that_are_no_text_in_headers(serve, crawler, tmp_path):
    odd = {"ETag": '"\xff"', "Content-Type": "text/html; x=\xfe"}
    site = serve({"/": redirect("/\xd0\xc2"), "/%D0%C2": Reply(page("news"), headers=odd)})
    assert crawler(site.url, warc=tmp_path / "a.warc").added == 1


def test_certificates_are_verified(serve, crawler, certificate):
    site = serve({"/": page("secret")}, tls=certificate[0])
    result = crawler(site.url)
    assert result.reasons == {"bad_certificate": 1} and not site.requests
    assert "SSL_CERT_FILE" in result.advice[0]


def test_one_url_is_fetched_through_its_redirects(serve):
    site = serve({"/old": redirect("/new"), "/new": page("here"), "/loop": redirect("/loop")})
    record = fetch_record(site.url + "/old")
    assert record.page.id == site.url + "/new" and b"here" in record.html
    assert fetch_record(site.url + "/x") == Skip(site.url + "/x", "Not found (HTTP 404).")
    assert "too often" in fetch_record(site.url + "/loop").reason
