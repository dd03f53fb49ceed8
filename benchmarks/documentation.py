"""Few labels on crawls of real manuals, whose classes are their chapters.

The manuals come from Debian's packages, installed or unpacked under the folder DEBIAN_ROOT. Each is copied
with its pages renamed to numbers, so that no URL tells a chapter, then served on loopback and crawled.
A page's chapter is found by following its "up" links. Chapters of 15 pages or more are the classes, and the
pages of the others stay in the crawl. Five pages of each class are labelled, in five draws, and the score is
on the rest of the classes' pages. "No pool" is a collection of only the labelled pages.
"""

import os
import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import numpy as np
import orjson

from benchmarks.datasets import scratch
from benchmarks.drawing import draw, first_labels, with_labels, without_pool
from benchmarks.report import Row
from pagekin import Collection

SHARE = Path(os.environ.get("DEBIAN_ROOT", "/")) / "usr/share"
FEWEST_PAGES, LABELS, DRAWS = 15, 5, 5
_LINK = re.compile(r'href="([^"#:]+\.html)')
_UP = re.compile(r'<a [^>]*accesskey="u"[^>]*>', re.IGNORECASE)


class Manual(NamedTuple):
    package: str
    folder: str
    depth: int  # of a chapter, in "up" links below the top


MANUALS = (
    Manual("python3.11-doc", "doc/python3.11/html", 1),
    Manual("postgresql-doc-15", "doc/postgresql-doc-15/html", 2),
    Manual("gimp-help-zh-cn", "gimp/2.0/help/zh_CN", 2),
)


def linked(page: Path, address: str) -> Path:
    return Path(os.path.normpath(page.parent / address))


def chapters(texts: dict[Path, str], top: Path, depth: int) -> dict[Path, Path]:
    ups = {page: (up := _UP.search(text)) and _LINK.search(up[0]) for page, text in texts.items()}
    parents = {page: linked(page, link[1]) for page, link in ups.items() if link}
    found = {}
    for page in texts:
        chain = [page]
        while chain[0] in parents and parents[chain[0]] not in (top, *chain):
            chain.insert(0, parents[chain[0]])
        if len(chain) >= depth:
            found[page] = chain[depth - 1]
    sizes = Counter(found.values())
    return {page: chapter for page, chapter in found.items() if sizes[chapter] >= FEWEST_PAGES}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def crawled(manual: Manual, path: Path) -> tuple[Collection, dict[str, str]]:
    """The crawl, and the class of each page that has one, by its URL."""
    folder, site = SHARE / manual.folder, scratch()
    texts = {page: page.read_text("utf-8") for page in sorted(folder.rglob("*.html"))}
    numbers = random.Random(0).sample(range(len(texts)), len(texts))
    names = {page: f"{number}.html" for page, number in zip(texts, numbers, strict=True)}
    site.mkdir()
    for page, text in texts.items():
        renamed = _LINK.sub(lambda link, page=page: f'href="{names.get(linked(page, link[1]), "#")}', text)
        (site / names[page]).write_text(renamed, "utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        base, collection = f"http://127.0.0.1:{server.server_port}/", Collection(path)
        collection.crawl(base + names[folder / "index.html"], delay=0, allow_private=True, jobs=1)
        server.shutdown()
    found = chapters(texts, folder / "index.html", manual.depth)
    return collection, {base + names[page]: f"c{names[chapter][:-5]}" for page, chapter in found.items()}


def accuracies(collection: Collection, classes: dict[str, str], seed: int) -> tuple[float, float]:
    """With the crawl, and with no pool."""
    exported = scratch().with_suffix(".jsonl")
    collection.export(exported, text=True)
    stored = sorted(map(orjson.loads, exported.read_bytes().splitlines()), key=lambda page: page["url"])
    fields = ("id", "url", "title", "text", "headings")
    pages = [
        {name: page.get(name, "") for name in fields} | {"labels": [classes[page["url"]]]}
        for page in stored
        if page["url"] in classes
    ]
    rows = set(draw(first_labels(pages), LABELS, seed).tolist())
    labelled, rest = (
        [page for row, page in enumerate(pages) if (row in rows) == side] for side in (True, False)
    )
    with with_labels(collection, labelled):
        collection.train()
        taught = collection.evaluate(rest).accuracy
    return taught, without_pool(labelled).evaluate(rest).accuracy


def run(data: Path) -> Iterator[Row]:
    gains = []
    for manual in MANUALS:
        collection, classes = crawled(manual, scratch())
        taught, alone = 100 * np.mean(
            [accuracies(collection, classes, seed) for seed in range(DRAWS)], axis=0
        )
        gains.append(taught - alone)
        size = f"{collection.info().pages:,} pages, {len(set(classes.values()))} classes"
        yield Row(f"{manual.package}, {size}", f"{taught:.1f} (no pool {alone:.1f})")
    yield Row("Mean gain over no pool", f"{np.mean(gains):+.1f}", "6")
