"""`demo`: the way from a site to classified pages, on the sample site."""

import logging
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from pagekin.collection import Collection
from pagekin.core.explanation import Explanation
from pagekin.corpora.sample_site import Article, articles, write_site

_NOTICE = "The sample site is model-written and model-labelled, so it says nothing about accuracy."
_EVERY = 3  # one article in this many is left for the model
_EXAMPLES = 8
_log = logging.getLogger(__name__)


@dataclass
class Example:
    id: str
    title: str
    labels: tuple[str, ...]
    confidence: float


@dataclass
class Demo:
    crawled: int
    labelled: int
    examples: list[Example]  # articles that had no label
    explanation: Explanation  # of the first example
    notice: str = _NOTICE


@contextmanager
def demonstration() -> Iterator[tuple[Collection, Demo]]:
    """The site stays up, and the collection stays on disk, until the block ends."""
    with tempfile.TemporaryDirectory(prefix="pagekin-demo-", ignore_cleanup_errors=True) as folder:
        write_site(Path(folder, "site"))
        with _served(Path(folder, "site")) as root, Collection(Path(folder, "sample")) as collection:
            yield collection, _run(collection, root)


def _run(collection: Collection, root: str) -> Demo:
    _log.info("Crawling the sample site at %s", root)
    with _no_proxy():
        crawled = collection.crawl(root + "index.html", delay=0, jobs=1)
    taught, others = _split(articles())
    labelled = collection.label_from([{"url": root + each.path, "labels": [each.label]} for each in taught])
    _log.info("Training.")
    collection.train()
    collection.reclassify()
    pages = [collection.page(root + each.path) for each in others[:: len(others) // _EXAMPLES]]
    first = collection.explain(pages[0].id)
    assert first.explanation
    examples = [Example(page.id, page.title, page.predicted, page.confidence or 0.0) for page in pages]
    return Demo(crawled.stored, labelled.labelled, examples, first.explanation)


def _split(everything: list[Article]) -> tuple[list[Article], list[Article]]:
    """Each label is taught in each language, since a word in one says nothing about the other."""
    kinds = defaultdict(list)
    for article in everything:
        kinds[article.title.isascii(), article.label].append(article)
    others = [article for kind in sorted(kinds) for article in kinds[kind][_EVERY - 1 :: _EVERY]]
    return [article for article in everything if article not in others], others


@contextmanager
def _no_proxy() -> Iterator[None]:
    """A proxy could not reach this machine's loopback."""
    before = os.environ.get("no_proxy")
    os.environ.update(no_proxy="*")
    try:
        yield
    finally:
        del os.environ["no_proxy"]
        os.environ.update({} if before is None else {"no_proxy": before})


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def _served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
