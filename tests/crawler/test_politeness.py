import re
import time
from email.utils import formatdate
from itertools import pairwise
from urllib.parse import quote

import pytest

from pagekin.crawler.html.directives import robots_directives
from support.sites import Reply, page, redirect, tree


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def test_the_longest_rule_wins_and_wildcards_match(serve, crawler):
    site = serve(
        {
            "/robots.txt": "\ufeffUser-agent: *\nDisallow: /docs/\nAllow: /docs/open/\nDisallow: /*.pdf$\n"
            "Disallow: /*.htm$",
            "/": page("home", "/docs/open/a.html", "/docs/b.html", "/b.pdf", "/c.htm"),
            "/docs/open/a.html": page("open"),
        }
    )
    result = crawler(site.url, sitemaps=False)
    assert site.paths == ["/robots.txt", "/", "/docs/open/a.html"]
    assert result.reasons == {"robots_disallowed": 2, "not_html": 1}


def test_an_unavailable_robots_txt_stops_everything_until_it_is_back(serve, crawler):
    site = serve({"/robots.txt": Reply(status=503)} | tree(7))
    result = crawler(site.url)
    assert set(site.paths) == {"/robots.txt"}
    assert result.failure
    assert "robots.txt" in result.advice[0] and "503" in result.advice[0]
    del site.routes["/robots.txt"]
    assert crawler(site.url).added == 7


def test_rules_for_this_crawler_are_read_through_a_redirect(serve, crawler):
    rules = "User-agent: *\nAllow: /\n\nUser-agent: PageKin\nDisallow: /\n" + "# padding\n" * 100_000
    site = serve({"/robots.txt": redirect("/rules"), "/rules": rules} | tree(3))
    result = crawler(site.url)
    assert site.paths == ["/robots.txt", "/rules"]
    assert result.failure and result.reasons == {"robots_disallowed": 1}


def test_redirects_pass_the_checks_that_links_do(serve, crawler):
    other = serve({})
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private/",
            "/": page("home", "/a", "/old", "/away", "/meta"),
            "/a": redirect("/private/x"),
            "/meta": page("moved", head='<meta http-equiv="refresh" content="0; url=/private/y">'),
            "/away": redirect(other.url),
            "/old": redirect("/new/"),
            "/new/": page("new", "p.html"),
            "/new/p.html": page("deep"),
        }
    )
    result = crawler(site.url)
    assert set(crawler.pages()) == {"/", "/new/", "/new/p.html"}
    assert not other.requests and not any("private" in path for path in site.paths)
    assert result.reasons == {"redirect": 4, "robots_disallowed": 2, "off_site": 1}


def test_noindex_and_nofollow_in_tags_and_headers(serve, crawler):
    site = serve(
        {
            "/": page("home", "/a", "/b", "/c", "/d"),
            "/a": page("aa", "/a1", head='<meta name="robots" content="noindex">'),
            "/b": page("bb", "/b1", head='<meta name="robots" content="nofollow">'),
            "/c": Reply(page("cc", "/c1"), headers={"X-Robots-Tag": "none"}),
            "/d": Reply(page("dd"), headers={"X-Robots-Tag": "otherbot: noindex"}),
            "/a1": page("reached"),
        }
    )
    assert crawler(site.url).reasons == {"noindex": 2}
    assert set(crawler.pages()) == {"/", "/a1", "/b", "/d"}


@pytest.mark.parametrize(
    ("header", "applies"),
    [
        ("otherbot: nofollow, noindex", False),
        ("otherbot: nofollow, pagekin: NOINDEX", True),
        ("max-snippet: 20, noindex", True),
        ("unavailable_after: Wed, 25 Jun 2030 15:00:00 GMT, noindex", True),
    ],
)
def test_header_directives_are_told_apart_by_robot(header, applies):
    assert ("noindex" in robots_directives([header])) == applies


@pytest.mark.parametrize(("rules", "delay"), [("", 0.1), ("User-agent: *\nCrawl-delay: 0.1", 0)])
def test_requests_keep_their_distance(serve, crawler, rules, delay):
    site = serve({"/robots.txt": rules} | tree(4))
    started = time.monotonic()
    crawler(site.url, delay=delay)
    assert len(site.requests) == 6
    assert all(when - started >= 0.1 * n for n, when in enumerate(site.times()))


def test_retry_after_is_waited_for(serve, crawler):
    replies = iter([Reply(status=429, headers={"Retry-After": "1"}), page("at last")])
    site = serve({"/": lambda request: next(replies)})
    assert crawler(site.url).added == 1
    assert gaps(site.times("/"))[0] >= 1


@pytest.mark.parametrize(
    "pause", ["86400", formatdate(time.time() + 86400, usegmt=True)], ids=["seconds", "date"]
)
def test_a_site_that_asks_for_a_long_pause_is_left(serve, crawler, pause):
    site = serve(tree(7) | {"/2": Reply(status=503, headers={"Retry-After": pause})})
    result = crawler(site.url, delay=0.001)
    assert site.paths[-1] == "/2" and site.paths.count("/2") == 1
    assert result.failure and "later run" in result.advice[0]
    site.routes = tree(7)
    assert crawler(site.url).added == 6


def test_a_failing_site_is_not_asked_for_everything(serve, crawler):
    site = serve({"/robots.txt": "", "/": page("home", *range(200))}, default=Reply(status=503))
    result = crawler(site.url, delay=0.001)
    assert len(site.requests) < 30
    assert result.queued > 150 and result.failure


def test_the_user_agent_is_honest(serve, crawler):
    site = serve(tree(1))
    crawler(site.url, contact="https://example.com/bot")
    (agent,) = {headers["User-Agent"] for _, headers, _ in site.requests}
    assert agent.startswith("pagekin/") and "+https://example.com/bot" in agent


@pytest.mark.parametrize(
    "value", ["index, follow, max-image-preview: none", "max-image-preview:none; noarchive"]
)
def test_the_value_of_a_directive_is_no_directive(serve, crawler, value):
    home = page("home", "/a", head=f'<meta name=robots content="{value}">')
    assert (
        crawler(serve({"/": Reply(home, headers={"X-Robots-Tag": value}), "/a": page("aa")}).url).added == 2
    )


def test_a_page_that_is_not_modified_may_still_turn_noindex(serve, crawler):
    site = serve(tree(2) | {"/2": Reply(page("two"), headers={"ETag": '"1"'})})
    crawler(site.url)
    site.routes["/2"] = Reply(status=304, headers={"X-Robots-Tag": "noindex"})
    assert crawler(site.url, refresh=True).retired == 1


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
@pytest.mark.parametrize(
    "spell", [bytes, lambda path: quote(path).encode(), lambda path: quote(path).lower().encode()]
)
def test_a_rule_blocks_only_the_path_with_its_very_bytes(serve, crawler, encoding, spell):
    news, sport = ("/新闻/".encode(encoding), "/体育/".encode(encoding))
    rules = Reply(b"User-agent: *\nDisallow: " + spell(news))
    site = serve({"/robots.txt": rules, "/": page("home", quote(news), quote(sport))})
    crawler(site.url, sitemaps=False)
    assert site.paths[2:] == [quote(sport)]


@pytest.mark.parametrize(
    ("agent", "obeyed"),
    [
        ("Page", False),
        ("*bot", False),
        ("pagekin-news", False),
        ("pagekin/0.1.0", True),
        ("PAGEKIN (crawler)", True),
        ("* # all", True),
    ],
)
def test_a_group_is_ours_only_by_the_whole_name(serve, crawler, agent, obeyed):
    site = serve(tree(2) | {"/robots.txt": f"User-agent: {agent}\nDisallow: /2"})
    assert crawler(site.url).added == 2 - obeyed


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="cannot set the time zone")
def test_a_date_without_a_zone_is_in_gmt(serve, crawler, monkeypatch):
    in_an_hour = time.asctime(time.gmtime(time.time() + 3600))
    site = serve({"/": Reply(status=503, headers={"Retry-After": in_an_hour})})
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "CST-8")
            time.tzset()
            assert re.search(r"pause of 3[56]\d\d s", crawler(site.url).advice[0])
    finally:
        time.tzset()
