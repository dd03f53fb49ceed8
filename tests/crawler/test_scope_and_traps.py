import calendar
import gzip
import itertools
import time

import pytest

from pagekin.core.errors import UsageError
from pagekin.crawler.frontier.sitemaps import read_sitemap
from pagekin.crawler.frontier.traps import without_tracking
from pagekin.crawler.options import CrawlOptions
from support.sites import Reply, page, redirect, tree, word


def sitemap(tag, *urls):
    entries = "".join(f"<{tag}><loc> {url} </loc></{tag}>" for url in urls)
    xml = f'<?xml version="1.0"?><set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'
    return Reply(xml.encode(), headers={"Content-Type": "application/xml"})


def test_a_gbk_query_is_sent_as_a_browser_sends_it(serve, crawler):
    site = serve({"/": page("首页", "/s?k=新闻", head='<meta charset="gbk">').encode("gbk")})
    crawler(site.url)
    assert "/s?k=%D0%C2%CE%C5" in site.paths


def test_file_urls_are_never_followed(serve, crawler, tmp_path):
    secret = tmp_path / "secret.html"
    secret.write_text(page("secret"))
    head = f'<link rel="canonical" href="{secret.as_uri()}">'
    site = serve({"/": page("home", secret.as_uri(), "/r", head=head), "/r": redirect(secret.as_uri())})
    assert crawler(site.url, allow_sites=["*"]).reasons == {"redirect": 1, "bad_url": 1}
    assert [stored.id for stored in crawler.pages().values()] == [site.url + "/"]
    with pytest.raises(UsageError, match="http"):
        crawler(secret.as_uri())


def test_a_base_is_used_and_a_refresh_in_noscript_is_not(serve, crawler):
    head = '<base href="../../"><noscript><meta http-equiv="refresh" content="0;url=/nojs"></noscript>'
    site = serve({f"/a/b/{n}": page(word(n), f"a/b/{(n + 1) % 3}", head=head) for n in range(3)})
    assert crawler(site.url + "/a/b/0").added == 3
    assert "/nojs" not in site.paths


def test_include_and_exclude_can_be_widened_later(serve, crawler):
    site = serve(tree(7))
    result = crawler(site.url, include=["/[2-5]$"], exclude=["/5$"])
    assert set(crawler.pages()) == {"/", "/2", "/3", "/4"} and result.reasons == {"excluded": 3}
    assert crawler(site.url).added == 3


def test_depth_counts_the_shortest_way_however_slow_it_is(serve, crawler):
    site = serve(
        {
            "/": page("home", "/slow", "/fast"),
            "/slow": lambda request: time.sleep(0.3) or page("slow", "/x"),
            "/fast": page("fast", "/detour"),
            "/detour": page("detour", "/x"),
            "/x": page("ex", "/y"),
            "/y": page("why", "/z"),
            "/z": page("zed"),
        }
    )
    assert crawler(site.url, depth=3).reasons == {"too_deep": 1}
    assert "/y" in crawler.pages()
    assert crawler(site.url, depth=4).added == 1


def test_sitemaps_are_found_through_robots_txt_an_index_and_gzip(serve, crawler):
    site = serve({"/": page("home"), "/a": page("first"), "/b": page("second")})
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml\nSitemap: /lost.xml",
        "/index.xml": sitemap(
            "sitemap", site.url + "/one.xml.gz", site.url + "/two.txt", site.url + "/index.xml"
        ),
        "/one.xml.gz": gzip.compress(sitemap("url", site.url + "/a", "file:///a").body),
        "/two.txt": site.url + "/b\n",
    }
    assert crawler(site.url).reasons == {"bad_url": 1, "not_found": 1}
    assert set(crawler.pages()) == {"/", "/a", "/b"}


@pytest.mark.parametrize("seed", ["/", "/sitemap.xml"])
def test_a_sitemap_at_the_usual_place_or_as_the_seed(serve, crawler, seed):
    site = serve({"/": page("home"), "/a": page("first")})
    site.routes["/sitemap.xml"] = sitemap("url", site.url + "/a")
    assert not crawler(site.url + seed).failure
    assert "/a" in crawler.pages()


def test_a_sitemap_cannot_read_files_and_may_be_cut_short(tmp_path):
    (tmp_path / "secret").write_text("secret")
    entity = f'<!DOCTYPE u [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    body = f"{entity}<u><url><loc>http://a/&x;</loc></url><url><l".encode()
    assert read_sitemap(body, "http://a/sitemap.xml").pages == ["http://a/"]


def test_the_same_text_everywhere_is_stored_once(serve, crawler):
    numbers = itertools.count()
    site = serve({"/robots.txt": ""}, default=lambda request: page("same", "more/", f"?sid={next(numbers)}"))
    result = crawler(site.url)
    assert list(crawler.pages()) == ["/"] and len(site.requests) < 20
    assert result.reasons["trap"] and any("trap" in line for line in result.advice)


def test_an_unknown_session_parameter_ends(serve, crawler):
    numbers = itertools.count()

    def route(request):
        return page(request.path.partition("?")[0], *(f"/{name}?v={next(numbers)}" for name in "ab"))

    site = serve({"/robots.txt": ""}, default=route)
    assert crawler(site.url).added == 3
    assert len(site.requests) < 120


def test_an_endless_calendar_ends(serve, crawler):
    def route(request):
        n = int(request.path.partition("month=")[2] or 0)
        text = f"{calendar.month_name[n % 12 + 1]} {2020 + n // 12}: no events"
        return page(text, f"/events?month={n + 1}", f"/events?month={n - 1}")

    site = serve({"/robots.txt": ""}, default=route)
    assert crawler(site.url).reasons["trap"] == 2
    assert len(site.requests) < 60
    assert crawler(site.url, follow_traps=True, max_pages=30).added == 30


def test_a_long_archive_with_news_on_each_page_is_no_trap(serve, crawler):
    site = serve({f"/?month={n}": page(word(n), f"/?month={min(n + 1, 149)}") for n in range(150)})
    assert crawler(site.url + "/?month=0").added == 150


def test_a_repeating_path_ends_even_if_its_text_changes(serve, crawler):
    site = serve({"/robots.txt": ""}, default=lambda request: page(word(len(request.path)), "a/b/"))
    result = crawler(site.url)
    assert result.added == 4 and result.reasons == {"trap": 1}


def test_untranslated_pages_are_kept_in_each_language(serve, crawler):
    paths = ("/en/a.html", "/fr/a.html", "/en/a.html?print")
    site = serve({"/": page("home", *paths)} | dict.fromkeys(paths, page("the same words")))
    assert crawler(site.url, delay=0.001).reasons == {"duplicate": 1}
    assert "/fr/a.html" in crawler.pages()


def test_only_certain_noise_is_taken_from_urls():
    assert without_tracking("http://a/p;jsessionid=A1?PHPSESSID=x&sid=7&utm_source=m") == "http://a/p?sid=7"


@pytest.mark.parametrize(
    "bad", [{"delay": -1}, {"delay": float("nan")}, {"include": ["*"]}, {"contact": "a\nb"}]
)
def test_senseless_options_are_refused(bad):
    with pytest.raises(UsageError):
        CrawlOptions(**bad)
