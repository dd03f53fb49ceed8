"""Crawling, against aiohttp servers on loopback that run in a process of their own.

Real sites: Debian's python3.11-doc and debian-handbook, without delay. Each crawler runs as a new process,
so start-up counts. Scrapy only follows links and saves each page's text, with logging off.
Politeness: 50 hosts answer in 200 ms; the rate is taken at the servers, from the first request to the last.
Frontier: the peak memory of a process that queues a million URLs and hands them all out.
Focus: 3,000 sogou test pages with 8 links each, 70% of them within the page's category, after training on
3,000 training pages. The measure is the share of wanted pages in the first fifth that is stored.
"""

import asyncio
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any

from aiohttp import web

from benchmarks.report import Row
from pagekin import Collection
from pagekin.core.page import Record
from pagekin.corpora.inputs import read_inputs

DOCS = Path("/usr/share/doc")
HOSTS, HOST_PAGES = 50, 12
FOCUS_PAGES = 3000

SCRAPY = """
import sys
from scrapy.crawler import CrawlerProcess
from scrapy import Spider
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

class Text(Spider):
    name, start_urls, links = "text", sys.argv[2:], LinkExtractor(allow_domains=[sys.argv[2].split("/")[2]])
    def parse(self, response):
        if isinstance(response, HtmlResponse):
            yield {"url": response.url, "text": response.xpath("string(//body)").get()}
            yield from response.follow_all(self.links.extract_links(response))

process = CrawlerProcess({"LOG_ENABLED": False, "TELNETCONSOLE_ENABLED": False, "DOWNLOAD_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16, "FEEDS": {sys.argv[1]: {"format": "jsonlines"}}})
process.crawl(Text)
process.start()
"""

FRONTIER = """
import sys
from pathlib import Path
from pagekin.crawler.frontier.spider import Spider
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.frontier.scope import Scope
from pagekin.crawler.visit import Outcome, Visit
from pagekin.indexer.catalog.database import Database

options, db = CrawlOptions(allow_sites=("*",)), Database(Path(sys.argv[1]))
db.create({})
db.execute("BEGIN")
frontier = Frontier(db, "million")
spider = Spider(frontier, Scope([], options), options, bool)
for n in range(1000):
    links = [f"https://site{n}.example/news/2024/a-story-about-something-{k}.html" for k in range(1000)]
    spider.absorb(Outcome(Visit("https://example.com/"), links=links))
assert sum(len(frontier.take(site, 1000)) for site in list(frontier.sites)) == 1_000_000
db.connection.commit()
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def run(data: Path) -> Iterator[Row]:
    os.environ["no_proxy"] = "*"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield _real_site("python3.11-doc", DOCS / "python3.11/html", "index.html", folder)
        yield _real_site("debian-handbook", DOCS / "debian-handbook/html", "*/index.html", folder)
        yield _many_hosts(folder)
        peak = int(_python("-c", FRONTIER, folder / "frontier.sqlite")) / 1024
        yield Row("Crawl: a frontier of a million URLs", f"{peak:.0f} MB", "under 500 MB")
        yield _focus(data / "labelled/sogou", folder)


def _real_site(name: str, root: Path, starts: str, folder: Path) -> Row:
    work, target = f"Crawl {name}: fetch, extract and index", "2x Scrapy, and every page that it finds"
    if not root.is_dir():
        return Row(work, f"not measured: install Debian's {name}", target)
    with _served(_files, root) as (origin,):
        seeds = [f"{origin}/{path.relative_to(root).as_posix()}" for path in sorted(root.glob(starts))]
        started = time.perf_counter()
        _python("-m", "pagekin", "crawl", folder / name, *seeds, "--delay", "0")
        between = time.perf_counter()
        _python("-c", SCRAPY, folder / f"{name}.jsonl", *seeds)
        ended = time.perf_counter()
    ours = set(_urls(Collection(folder / name)))
    with (folder / f"{name}.jsonl").open("rb") as lines:
        theirs = {json.loads(line)["url"].partition("#")[0] for line in lines}
    rate, peer = len(ours) / (between - started), len(theirs) / (ended - between)
    found = f"{len(ours & theirs):,} of its {len(theirs):,} pages"
    return Row(work, f"{rate:.0f} pages/s, {rate / peer:.1f}x Scrapy; {found}", target)


def _many_hosts(folder: Path) -> Row:
    log = folder / "requests.log"
    with _served(_slow_pages, log, HOSTS) as origins:
        result = Collection(folder / "hosts").crawl(origins)
    assert result.added == HOSTS * HOST_PAGES
    times = sorted(map(float, log.read_text().split()))
    share = (len(times) - HOSTS) / (times[-1] - times[0]) / HOSTS
    return Row(f"Crawl {HOSTS} slow hosts", f"{share:.0%} of the rate that politeness allows", "90% or more")


def _focus(sogou: Path, folder: Path) -> Row:
    records = _first_records(sogou / "test.jsonl.xz")
    labels = [record.labels[0] for record in records]
    members = {name: [n for n, label in enumerate(labels) if label == name] for name in sorted(set(labels))}
    rng, root = random.Random(0), folder / "sogou"
    root.mkdir()
    for n, record in enumerate(records):
        targets = [rng.choice(members[labels[n]]) if rng.random() < 0.7 else None for _ in range(8)]
        others = [k for k in rng.sample(range(len(records)), 100) if labels[k] != labels[n]]
        links = "".join(f'<a href="{others.pop() if k is None else k}.html">more</a>' for k in targets)
        html = f'<meta charset="utf-8"><nav>{links}</nav><article><p>{escape(record.page.text)}</p></article>'
        (root / f"{n}.html").write_text(html, "utf-8")
    rows = [{"text": r.page.text, "labels": r.labels} for r in _first_records(sogou / "train.jsonl.xz")]
    (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    _python("-m", "pagekin", "add", folder / "trained", folder / "train.jsonl")
    _python("-m", "pagekin", "train", folder / "trained")

    def crawled(origin: str, focus: str | None) -> list[str]:
        collection = Collection(shutil.copytree(folder / "trained", folder / f"focus-{focus}"))
        collection.crawl([origin + "/0.html"], delay=0, max_pages=len(records) // 5, focus=focus)
        return [labels[int(Path(url).stem)] for url in _urls(collection)]

    wanted = [name for name in members if name != labels[0]][:3]
    with _served(_files, root) as (origin,):
        plain = crawled(origin, None)
        before = sum(map(plain.count, wanted)) / len(wanted) / len(plain)
        after = sum(crawled(origin, name).count(name) for name in wanted) / len(wanted) / len(plain)
    measured = f"{after:.0%} wanted pages against {before:.0%} breadth-first, {after / before:.1f}x"
    return Row("Crawl with --focus, mean of three categories", measured, "2x or more")


def _first_records(path: Path) -> list[Record]:
    return [item for item in islice(read_inputs([path]), FOCUS_PAGES) if isinstance(item, Record)]


def _urls(collection: Collection) -> list[str]:
    return [url for _, url, _ in sorted(collection.store.catalog.pages.addresses(0)) if url]


def _python(*arguments: object) -> str:
    return subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True
    ).stdout.decode()


def _files(root: Path) -> Any:
    async def handle(request: web.Request) -> web.Response:
        path = Path(os.path.normpath(root / request.path.lstrip("/")))
        if not (path.is_relative_to(root) and path.is_file()):
            return web.Response(status=404)
        return web.Response(
            body=path.read_bytes(), content_type="text/html" if path.suffix == ".html" else None
        )

    return handle


def _slow_pages(log: Path) -> Any:
    file = log.open("w", buffering=1)
    links = "".join(f'<a href="/{"p" * n}">link</a>' for n in range(HOST_PAGES))

    async def handle(request: web.Request) -> web.Response:
        print(time.monotonic(), file=file)
        await asyncio.sleep(0.2)
        if "." in request.path:
            return web.Response(status=404)
        return web.Response(text=f"<title>{request.path}</title><nav>{links}</nav>", content_type="text/html")

    return handle


@contextmanager
def _served(make_handler: Any, path: Path, hosts: int = 1) -> Iterator[list[str]]:
    context = multiprocessing.get_context("spawn")
    origins = context.Queue()
    process = context.Process(target=_serve, args=(make_handler, path, hosts, origins), daemon=True)
    process.start()
    try:
        yield origins.get(timeout=60)
    finally:
        process.kill()
        process.join()


def _serve(make_handler: Any, path: Path, hosts: int, origins: Any) -> None:
    async def listen() -> None:
        runner = web.ServerRunner(web.Server(make_handler(path), access_log=None))
        await runner.setup()
        for n in range(1, hosts + 1):
            await web.TCPSite(runner, f"127.0.0.{n}", 0).start()
        origins.put([f"http://{host}:{port}" for host, port in runner.addresses])
        await asyncio.Event().wait()

    asyncio.run(listen())
