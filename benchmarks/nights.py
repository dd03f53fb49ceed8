"""Unattended refreshes of a made-up site of 2,000 pages, served on loopback. Nothing here is timed.

Nights: each has edits, moves with and without a redirect, removals and new pages. Two are outages, one of
404s and one of a maintenance page, and on five the command is killed and then run again. A tenth of the
pages have labels. A copy applies the change feed on two nights of three.
Budget: each night, each page of a lively tenth changes with a chance of 0.8, and each other with 0.005.
A refresh of 200 pages follows. The peer is worked out on the same changes: it visits 200 pages in turn.
"""

import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.report import Row
from pagekin import Collection

PAGES, NIGHTS, BUDGET = 2000, 30, 200
OUTAGES, KILLS = {9: "404", 21: "maintenance"}, (4, 12, 21, 22, 27)
LIVELY_CHANCE, OTHER_CHANCE = 0.8, 0.005


class Site(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.random = f"http://127.0.0.1:{self.server_port}", random.Random(0)
        self.words = ["".join(self.random.choices("bcdfgklmnprst", k=7)) for _ in range(5000)]
        self.texts = {f"/page/{n}": self.new_text() for n in range(PAGES)}
        self.redirects: dict[str, str] = {}
        self.edited: dict[str, int] = {}  # the night, for the sitemap
        self.outage, self.has_lastmod, self.requests = "", False, 0

    def new_text(self) -> str:
        return " ".join(self.random.choices(self.words, k=60)) + "."

    def sitemap(self) -> str:
        def lastmod(path: str) -> str:
            day = date(2020, 1, 1) + timedelta(self.edited.get(path, 0))
            return f"<lastmod>{day}</lastmod>" * self.has_lastmod

        entries = (f"<url><loc>{self.url}{path}</loc>{lastmod(path)}</url>" for path in self.texts)
        return f"<urlset>{''.join(entries)}</urlset>"


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    server: Site

    def do_GET(self) -> None:
        site, status, headers = self.server, 200, {"Content-Type": "text/html"}
        site.requests += 1
        body = "Back soon, after some work." if site.outage else site.texts.get(self.path, "")
        if site.outage == "404" or self.path == "/robots.txt":
            status = 404
        elif self.path == "/sitemap.xml" and not site.outage:
            body, headers = site.sitemap(), {"Content-Type": "text/xml"}
        elif not body:
            status = 301 if self.path in site.redirects else 404
            headers["Location"] = site.redirects.get(self.path, "")
        elif self.headers["If-None-Match"] == headers.setdefault("ETag", f'"{hash(body)}"'):
            status = 304
        if headers["Content-Type"] == "text/html":
            body = f"<html><body><p>{body}</p></body></html>" * (status == 200)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def handle(self) -> None:
        with suppress(OSError):  # a killed crawler hangs up
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def crawled(has_lastmod: bool = False) -> Iterator[tuple[Site, Collection]]:
    with Site() as site, tempfile.TemporaryDirectory() as folder, Collection(Path(folder, "c")) as collection:
        site.has_lastmod = has_lastmod
        threading.Thread(target=site.serve_forever, daemon=True).start()
        collection.crawl(site.url + "/sitemap.xml", delay=0, jobs=1)
        yield site, collection
        site.shutdown()


def run(data: Path) -> Iterator[Row]:
    yield from _nights()
    for has_lastmod in (False, True):
        yield _budget(has_lastmod)


def _nights() -> Iterator[Row]:
    equal = braked = agreeing = applied = lost = orphaned = removed = 0
    with crawled() as (site, collection):
        labels = {
            path: f"class {n % 5}" for n, path in enumerate(site.random.sample(list(site.texts), PAGES // 10))
        }
        collection.label_from({"url": site.url + path, "labels": [name]} for path, name in labels.items())
        collection.train()
        copy, cursor = {}, 0
        for night in range(1, NIGHTS + 1):
            before = _state(collection)
            removed += _a_day_passes(site, labels, night)
            site.outage = OUTAGES.get(night, "")
            if night in KILLS:
                _killed_refresh(site, collection)
            result = collection.crawl(refresh=True, jobs=1)
            state, orphaned = _state(collection), orphaned + result.orphaned
            if site.outage:
                braked += result.failure and state == before
            else:
                equal += (
                    not result.failure
                    and {p.removeprefix(site.url): own.text for p, own in state.items()} == site.texts
                )
                lost += sum(
                    state.get(site.url + p) is None or state[site.url + p].labels != (name,)
                    for p, name in labels.items()
                )
            if night % 3:
                since, cursor = cursor, collection.cursor
                for change in collection.changes(since):
                    copy.pop(change.id, None) if change.deleted else copy.update({change.id: change})
                agreeing, applied = agreeing + (copy == state), applied + 1
        trained = collection.train().labelled
    good = NIGHTS - len(OUTAGES)
    yield Row("Good nights after which the collection equals the site", f"{equal} of {good}", "all")
    yield Row("Outages that changed nothing and failed the run", f"{braked} of {len(OUTAGES)}", "all")
    yield Row("Labels missing from a page that the site still has", str(lost), "0")
    yield Row(
        "Labelled pages removed; reported; labels that train at the end",
        f"{removed}; {orphaned}; {trained} of {PAGES // 10}",
        "all",
    )
    yield Row("Nights on which the feed's copy agrees", f"{agreeing} of {applied}", "all")


def _state(collection: Collection) -> dict:
    return {page.id: page for page in collection.changes() if not page.deleted}


def _a_day_passes(site: Site, labels: dict[str, str], night: int) -> int:
    """Gives the number of labelled pages that were removed."""
    chosen = site.random.sample(list(site.texts), 60)
    for path in chosen[:20]:
        site.texts[path] = site.new_text()
    for path in chosen[20:40]:
        site.texts[path] += f" Updated with {site.random.choice(site.words)}."
    for number, path in enumerate(chosen[40:50]):
        site.texts[moved := f"/moved/{night}/{number}"] = site.texts.pop(path)
        if number % 2:
            site.redirects[path] = moved
        if path in labels:
            labels[moved] = labels.pop(path)
    for number, path in enumerate(chosen[50:]):
        del site.texts[path]
        site.texts[f"/new/{night}/{number}"] = site.new_text()
    return sum(labels.pop(path, None) is not None for path in chosen[50:])


def _killed_refresh(site: Site, collection: Collection) -> None:
    moment = site.requests + site.random.randrange(PAGES)
    command = [sys.executable, "-m", "pagekin", "crawl", collection.path, "--refresh", "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while site.requests < moment and process.poll() is None:
            time.sleep(0.01)
        process.kill()


def _budget(has_lastmod: bool) -> Row:
    with crawled(has_lastmod) as (site, collection):
        paths = list(site.texts)
        lively, unseen = set(site.random.sample(paths, PAGES // 10)), set()
        made = caught = in_turn = 0
        for night in range(1, NIGHTS + 1):
            for path in paths:
                if site.random.random() < (LIVELY_CHANCE if path in lively else OTHER_CHANCE):
                    site.texts[path], site.edited[path] = site.new_text(), night
                    unseen.add(path)
                    made += 1
            caught += collection.crawl(refresh=True, max_pages=BUDGET, jobs=1).replaced
            turn = set(paths[(night - 1) * BUDGET % PAGES :][:BUDGET])
            in_turn, unseen = in_turn + len(unseen & turn), unseen - turn
    work = (
        f"Changes caught in {NIGHTS} nights on a 10% budget, {'with' if has_lastmod else 'without'} `lastmod`"
    )
    measured = f"{caught:,} of {made:,}; {caught / in_turn:.1f}x visiting in turn"
    return Row(work, measured, "all" if has_lastmod else "3x")
