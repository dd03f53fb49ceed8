"""Reclassifying, and how time and memory grow with a collection.

Every collection starts as sogou's training half with the default model. Sogou's test pages, or 60,000 or
600,000 new pages, are added to it without labels. A new page has as many sentences as a random training page,
drawn from all pages of that one's category.

- Speed is that of `Collection.reclassify` on a freshly opened collection: loading the model, reading postings
  and storing are included, and importing is not. scikit-learn predicts a sample of the same pages from ready
  vectors. Both are pinned to one core. Two cores and Dask are measured on the largest collection, and the
  Dask workers share their two cores with the scheduler and the client.
- Growth is that of whole commands, start-up included. Memory is the peak of the anonymous memory of a command
  and its workers together, sampled 20 times a second, so mapped files are left out.
- Stock Whoosh searches the 43,995 training pages alone, which is less than the target allows it.

It needs Linux, 12 GB in the temporary folder and about ten minutes.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import psutil

from benchmarks import peers, search
from benchmarks.datasets import collection, half, pages, scratch
from benchmarks.report import Row, seconds
from pagekin import Collection
from pagekin.browse.search import parse_query, viewing

LARGE = 600_000
_PEER_SAMPLE = 3000
_SINGLE_ADDS = 21


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(data: Path, large: int = LARGE) -> Iterator[Row]:
    base = collection(data, "sogou")
    base.train()
    yield _against_scikit_learn(data, base.backup(scratch()).folder)
    small, big = (Path(base.backup(scratch()).folder) for _ in range(2))
    costs = _grow(data, small, large // 10), _grow(data, big, large)
    yield from _in_parallel(big)
    sizes = f"{large:,} pages against {large // 10:,}"
    for job in ("add", "reclassify"):
        few, many = (cost[job] for cost in costs)
        yield Row(
            f"`{job}`, {sizes}",
            f"{many.seconds / few.seconds:.1f}x the time ({many.seconds:.1f} s against {few.seconds:.1f} s)",
            "12x or less",
        )
        yield Row(
            "Its peak memory, mapped files aside",
            f"{many.megabytes:.0f} MB, {many.megabytes / few.megabytes:.2f}x",
            "under 2 GB, and at most 1.5x",
        )
    with Collection(big) as grown:
        before, after = base.info(), grown.info()
        copies, each = (after.copies - before.copies) / large, (after.bytes - before.bytes) / large
        yield Row(
            f"The {large:,} new pages", f"{copies:.1%} near-copies; {each / 1000:.1f} kB a page on disk"
        )
        yield _faceted_search(data, grown)
        yield _one_more_page(data, grown, large // 100)
    for folder in (small, big):
        shutil.rmtree(folder)


def mixed_pages(data: Path, seed: int) -> Iterator[dict[str, str]]:
    sentences, shapes = _sentences(data)
    chance = random.Random(seed)
    for number in range(sys.maxsize):
        category, count = chance.choice(shapes)
        yield {"id": f"mixed-{seed}-{number}", "text": "".join(chance.choices(sentences[category], k=count))}


@cache
def _sentences(data: Path) -> tuple[dict[str, list[str]], list[tuple[str, int]]]:
    """Each category's sentences, and each page's category and number of sentences."""
    sentences, shapes = defaultdict(list), []
    for page in pages(data, "sogou", "train"):
        own = re.findall(r"[^。！？]+[。！？]?", page["text"])
        sentences[page["labels"][0]] += own
        shapes.append((page["labels"][0], max(1, len(own))))
    return sentences, shapes


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    usable = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(usable)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, usable)


def _reclassifying(path: Path | str, repeats: int, **options: Any) -> float:
    def work() -> None:
        with Collection(path) as own:
            own.reclassify(**options)

    return seconds(work, repeats)


def _against_scikit_learn(data: Path, path: str) -> Row:
    with Collection(path) as own:
        count = own.add(half(data, "sogou", "test"), ignore_labels=True).added
    found = peers.vectors(data, "sogou")
    peer = peers.brute_force_knn(found.train, found.train_labels)
    with on_cores(1):
        ours = _reclassifying(path, 4) / count
        theirs = seconds(lambda: peer.predict(found.test[:_PEER_SAMPLE])) / _PEER_SAMPLE
    shutil.rmtree(path)
    return Row(
        "`reclassify` of sogou's test pages, one core, against scikit-learn's kNN `predict`",
        f"{theirs / ours:.1f}x ({1 / ours:,.0f} pages/s against {1 / theirs:,.0f})",
        "15x or more",
    )


def _in_parallel(path: Path) -> Iterator[Row]:
    from distributed import LocalCluster

    with on_cores(1):
        one = _reclassifying(path, 2)
    with on_cores(2):
        two = _reclassifying(path, 2)
        quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
            dask = _reclassifying(path, 2, scheduler=cluster.scheduler_address)
    yield Row("`reclassify` on two cores against one", f"{one / two:.2f}x", "1.7x or more")
    yield Row("The same on two Dask workers", f"{one / dask:.2f}x", "1.5x or more")


def _grow(data: Path, path: Path, count: int) -> dict[str, Cost]:
    file = scratch().with_suffix(".jsonl")
    with file.open("wb") as lines:
        lines.writelines(orjson.dumps(page) + b"\n" for page in islice(mixed_pages(data, 0), count))
    os.sync()
    adding = command_cost("add", path, file)
    file.unlink()
    return {"add": adding, "reclassify": command_cost("reclassify", path)}


def command_cost(*arguments: object) -> Cost:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "pagekin", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [own.memory_info() for own in (process, *process.children(recursive=True))]
            peak = max(peak, sum(size.rss - size.shared for size in sizes))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, peak / 1e6)


def _faceted_search(data: Path, grown: Collection) -> Row:
    texts, stock = search.queries(data), search.stock_index(data)
    with stock.searcher() as searcher:
        parsed = [search.stock_query(stock, text) for text in texts]
        theirs = seconds(lambda: [search.stock_search(searcher, query) for query in parsed], 2)
    clauses = [parse_query(grown.store, text) for text in texts]
    with viewing(grown.store) as view:
        ours = seconds(lambda: [view.find(clause, {}, "relevance", 10, True) for clause in clauses], 3)
    return Row(
        f"Faceted search of {grown.info().pages:,} pages against stock Whoosh on {stock.doc_count():,}",
        f"{theirs / ours:.1f}x ({ours / len(texts) * 1000:.2g} ms a query)",
        "faster",
    )


def _one_more_page(data: Path, grown: Collection, few: int) -> Row:
    """The median of calls that take turns, on open collections."""
    with Collection(scratch()) as small:
        small.add(islice(mixed_pages(data, 0), few))
        turns = [
            [seconds(partial(own.add, page)) for own in (grown, small)]
            for page in islice(mixed_pages(data, 1), _SINGLE_ADDS)
        ]
    large_time, small_time = map(statistics.median, zip(*turns, strict=True))
    return Row(
        f"Adding one page to {grown.info().pages:,} against adding it to {few:,}",
        f"{large_time / small_time:.2f}x the time ({large_time:.3f} s against {small_time:.3f} s)",
        "at most 2x",
    )
