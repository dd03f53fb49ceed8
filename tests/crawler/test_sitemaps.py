import gzip
from datetime import UTC, datetime

import pytest

from pagekin.core.limits import PAGE_BYTES
from pagekin.crawler.reading import read_response
from pagekin.crawler.visit import Kind, Response, Visit
from support.sites import Reply, page

NOON = datetime(2024, 5, 14, 12, tzinfo=UTC).timestamp()
LISTS = {
    "sitemap": "<urlset><url><loc>{}</loc><lastmod>2024-05-14T20:00+08:00</lastmod></url></urlset>",
    "rss": """<?xml version="1.0"?><rss><channel><link>/own</link><item><guid isPermaLink="false">1</guid>
        <link> {} </link><pubDate>Tue, 14 May 2024 12:00:00 GMT</pubDate></item></channel></rss>""",
    "atom": """<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/e"/><link href="{}"/>
        <published>2020-01-01T00:00:00Z</published><updated>2024-05-14T12:00:00Z</updated></entry></feed>""",
    "text": "\ufeff# pages\r\n{}\r\n",
}


def read(body):
    return read_response(Visit("http://e/map", Kind.SITEMAP), Response(200, [], body.encode()))


@pytest.mark.parametrize("name", LISTS)
@pytest.mark.parametrize("how", ["robots.txt", "seed", "two gzip members"])
def test_each_kind_of_list_is_read(serve, crawler, name, how):
    site = serve({"/": page("home"), "/a": page("listed")})
    body = LISTS[name].format(site.url + "/a").encode()
    content_type = "text/plain" if name == "text" else "text/html"
    if how == "two gzip members":
        body, content_type = gzip.compress(body[:9]) + gzip.compress(body[9:]), "application/x-gzip"
    site.routes |= {
        "/robots.txt": "Sitemap: /map",
        "/map": Reply(body, headers={"Content-Type": content_type}),
    }
    crawler(site.url + ("/" if how == "robots.txt" else "/map"))
    assert set(crawler.pages()) - {"/"} == {"/a"}


@pytest.mark.parametrize("name", ["sitemap", "rss", "atom"])
def test_a_list_tells_when_its_pages_changed(name):
    assert read(LISTS[name].format("HTTP://e/a?utm_source=feed")).lastmods == {"http://e/a": NOON}


@pytest.mark.parametrize(("text", "times"), [("2024-05-14", [NOON + 12 * 3600 - 1]), ("soon", []), ("", [])])
def test_a_day_stands_for_its_end(text, times):
    outcome = read(f"<urlset><url><loc>http://e/a</loc><lastmod>{text}</lastmod></url></urlset>")
    assert outcome.links == ["http://e/a"] and list(outcome.lastmods.values()) == times


def test_robots_txt_may_name_a_sitemap_on_another_site_but_an_index_may_not(serve, crawler):
    site, store, third = serve({"/": page("home"), "/a": page("listed")}), serve({}), serve({})
    site.routes["/robots.txt"] = f"Sitemap: {store.url}/index"
    entries = "".join(f"<sitemap><loc>{host.url}/map</loc></sitemap>" for host in (store, third))
    store.routes = {
        "/index": f"<sitemapindex>{entries}</sitemapindex>",
        "/map": f"{site.url}/a\n{store.url}/b",
    }
    assert crawler(site.url).reasons == {"off_site": 2}
    assert set(crawler.pages()) == {"/", "/a"} and not third.requests


def test_a_sitemap_may_be_larger_than_a_page_and_one_that_is_unread_is_reported(serve, crawler):
    site = serve(
        {"/": page("home"), "/a": page("listed"), "/sitemap.xml": Reply(gzip.compress(b"<urlset>")[:-9])}
    )
    assert crawler(site.url).reasons == {"unreadable": 1}
    padding = f"<url>{' ' * (PAGE_BYTES // 32)}</url>" * 33
    site.routes["/sitemap.xml"] = f"<urlset>{padding}<url><loc>{site.url}/a</loc></url></urlset>"
    assert crawler(site.url, refresh=True).added == 1
