# ruff: noqa: F401, F811
import asyncio
import random
import subprocess
import sys
import threading
import time

import pytest
from warcio.archiveiterator import ArchiveIterator

from pagekin.core.errors import BusyError, NotFoundError, UsageError
from pagekin.indexer.catalog.labels import Labelling, Origin
from support.sites import Crawler, Reply, crawler, page, redirect, serve, tree


def label(crawler, url, name):
    catalog = crawler.store.catalog
    catalog.labels.write([Labelling(catalog.pages.key_of(url), (name,), Origin.PAGE)], "test")


def archived(path):
    with path.open("rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        return {r.rec_headers["WARC-Target-URI"]: r.content_stream().read() for r in records}


def test_the_same_command_resumes_and_asks_for_no_page_twice(serve, crawler):
    site = serve(tree(25))
    first = crawler(site.url, max_pages=10)
    assert (first.added, first.stopped, first.failure) == (10, "max_pages", False) and first.queued
    assert [crawler(site.url, max_pages=10).added for _ in range(2)] == [10, 5]
    assert sorted(path for path in site.paths if "." not in path) == sorted(tree(25))
    last = crawler(site.url)
    assert not last.failure and "--refresh" in last.advice[0]


def test_without_a_url_each_crawl_resumes_in_its_own_scope(serve, crawler):
    with pytest.raises(UsageError, match="no crawl"):
        crawler()
    one, two = serve(tree(7)), serve(tree(7))
    crawler(one.url, max_pages=1, depth=1)
    assert crawler(two.url, max_pages=2).added == 2 and len(one.requests) == 2
    assert crawler().added == 2 + 5


def test_a_time_limit_leaves_the_rest_for_later(serve, crawler):
    release = threading.Event()
    site = serve(tree(3) | {"/2": lambda request: release.wait(20) and page("late")})
    result = crawler(site.url, max_seconds=0.5)
    release.set()
    assert result.stopped == "max_seconds" and result.queued and "/2" not in crawler.pages()
    crawler(site.url)
    assert len(crawler.pages()) == 3


def test_pages_are_in_the_index_while_the_crawl_runs_and_it_runs_once(serve, crawler):
    seen = []

    def wait_for_the_others(request):
        for _ in range(200):
            if len(crawler.store.snapshot().segments):
                with pytest.raises(BusyError):
                    crawler(site.url)
                seen.append(True)
                break
            time.sleep(0.05)
        crawler.store.catalog.db.close()
        return page("last")

    site = serve(tree(3) | {"/3": wait_for_the_others})
    assert crawler(site.url).added == 3 and seen


def test_a_crawl_runs_inside_an_event_loop(serve, crawler):
    async def cell():
        return crawler(serve(tree(3)).url)

    assert asyncio.run(cell()).added == 3


def test_worker_processes_store_the_same_pages(serve, crawler):
    assert crawler(serve(tree(150)).url, jobs=2).added == 150
    assert set(crawler.pages()) == set(tree(150))


KILLED = """
import sys
from pathlib import Path
from pagekin.crawl import crawl
from pagekin.crawl import pipeline as crawl_pipeline
from pagekin.store.store import Store
crawl_pipeline.COMMIT_SECONDS = 0.02
options = crawl.CrawlOptions(delay=0.004, jobs=1, warc=Path(sys.argv[3]))
crawl.crawl(Store(Path(sys.argv[1])), [sys.argv[2]], options, progress=lambda *_: print(flush=True))
"""


def test_kills_at_random_moments_lose_nothing(serve, crawler, tmp_path):
    site = serve(tree(400) | {"/9": redirect("/moved"), "/moved": page("moved", "/18", "/19", "/missing")})
    warc, rng = tmp_path / "kept.warc.gz", random.Random(1)
    for _ in range(4):
        before = crawler.store.catalog.pages.count()
        command = [sys.executable, "-c", KILLED, str(crawler.store.path), site.url, str(warc)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while crawler.store.catalog.pages.count() == before and process.stdout.readline():
                pass
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
    assert 0 < len(crawler.pages()) < 400
    with warc.open("ab") as file:
        file.write(b"\x1f\x8b half a record")
    crawler(site.url, warc=warc)
    unbroken = Crawler(tmp_path / "unbroken")
    assert unbroken(site.url).added == 400
    assert crawler.pages() == unbroken.pages()
    assert archived(warc).keys() >= {stored.url for stored in unbroken.pages().values()}


def test_the_archive_holds_the_original_bytes(serve, crawler, tmp_path):
    body = page("天气预报", head='<meta charset="gbk">').encode("gbk")
    site = serve({"/": body})
    crawler(site.url, warc=tmp_path / "a.warc")
    assert archived(tmp_path / "a.warc") == {site.url + "/": body}
    with pytest.raises(UsageError, match="warc"):
        crawler(site.url, warc=tmp_path / "notes.txt")


def test_refresh_replaces_retires_and_keeps_labels(serve, crawler):
    def same(request):
        fresh = request.headers["If-None-Match"] == '"v1"'
        return Reply(status=304) if fresh else Reply(page("same"), headers={"ETag": '"v1"'})

    paths = ("/same", "/changed", "/gone", "/down")
    site = serve({"/": page("home", *paths)} | {path: page(path) for path in paths} | {"/same": same})
    crawler(site.url)
    for path in paths:
        label(crawler, site.url + path, "kept")
    site.routes |= {"/changed": page("news", "/new"), "/new": page("new"), "/same": same}
    site.routes |= {"/gone": Reply(status=410), "/down": Reply(status=500)}
    result = crawler(site.url, refresh=True)
    assert (result.added, result.replaced, result.unchanged, result.retired) == (1, 1, 2, 1)
    assert [headers["If-None-Match"] for path, headers, _ in site.requests if path == "/same"] == [
        None,
        '"v1"',
    ]
    assert set(crawler.pages()) == {"/", "/same", "/changed", "/down", "/new"}
    assert crawler.pages()["/changed"].text == "news"
    site.routes["/gone"] = page("/gone")
    crawler(refresh=True)
    assert "/gone" in crawler.pages() and crawler.labels() == dict.fromkeys(paths, ("kept",))


def test_a_stopped_refresh_goes_on(serve, crawler):
    site = serve(tree(10))
    crawler(site.url)
    assert [crawler(site.url, refresh=True, max_pages=7).queued > 0 for _ in range(3)] == [True, False, True]


def test_an_earlier_label_follows_its_page(serve, crawler):
    site = serve(tree(3))
    crawler(site.url)
    label(crawler, site.url + "/2", "sport")
    site.routes |= {"/2": redirect("/via"), "/via": redirect("/new"), "/new": page("moved")}
    crawler(site.url, refresh=True)
    assert set(crawler.pages()) == {"/", "/3", "/new"} and crawler.labels()["/new"] == ("sport",)


def test_a_list_is_fetched_alone_and_keeps_its_labels(serve, crawler):
    site = serve(tree(7) | {"/old": redirect("/3"), "/also": redirect("/2")})
    listed = {site.url + path: (path[1:],) for path in ("/also", "/2", "/old", "/dead")} | {"no url": ()}
    result = crawler(listed=listed)
    assert set(crawler.pages()) == {"/2", "/3"} and crawler.labels() == {"/2": ("2",), "/3": ("old",)}
    assert result.failure and result.reasons == {"redirect": 2, "not_found": 1, "bad_url": 1}
    assert result.labelled == 2

    label(crawler, site.url + "/2", "corrected")
    crawler(listed=listed | {site.url + "/old": ("edited",)})
    assert crawler.labels() == {"/2": ("corrected",), "/3": ("edited",)}


@pytest.mark.parametrize(
    ("routes", "hint"),
    [
        ({"/": page("Loading", head='<script src="/app.js"></script>')}, "JavaScript"),
        ({"/": page("home", "/a"), "/robots.txt": "User-agent: *\nDisallow: /a"}, "robots.txt"),
        ({"/": page("home", "http://docs.example.test/a")}, "--allow-site docs.example.test"),
        ({"/": redirect("http://new.example.test/")}, "--allow-site new.example.test"),
    ],
)
def test_a_crawl_that_runs_dry_says_why(serve, crawler, routes, hint):
    site = serve(routes)
    for _ in range(2):
        result = crawler(site.url)
        assert result.failure and hint in " ".join(result.advice)


def test_focus_needs_a_model(serve, crawler):
    site = serve(tree(3))
    with pytest.raises(NotFoundError):
        crawler(site.url, focus="sport")
    assert not site.requests
