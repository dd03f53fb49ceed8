"""What the crawler does as time passes: it backs off after failures, and reads robots.txt again."""

from itertools import pairwise

from pagekin.crawler.fetch import robots, throttle
from support.sites import Reply, page


def test_each_retry_waits_twice_as_long(serve, crawler, monkeypatch):
    monkeypatch.setattr(throttle, "FIRST_BACKOFF", 0.1)
    replies = iter([Reply(status=503), Reply(status=503), page("at last")])
    site = serve({"/": lambda request: next(replies)})
    assert crawler(site.url).added == 1
    first, second = (later - earlier for earlier, later in pairwise(site.times("/")))
    assert first >= 0.1 and second >= 0.2


def test_a_long_crawl_obeys_a_robots_txt_that_changed(serve, crawler, monkeypatch):
    def home(request):
        site.routes["/robots.txt"] = "User-agent: *\nDisallow: /closed"
        monkeypatch.setattr(robots, "_LIFETIME", -1)
        return page("home", "/open", "/closed")

    site = serve({"/robots.txt": "", "/": home, "/open": page("welcome"), "/closed": page("keep out")})
    crawler(site.url)
    assert "/open" in site.paths and "/closed" not in site.paths
