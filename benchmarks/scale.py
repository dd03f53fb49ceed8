"""How time and memory grow with a collection, and how fast `reclassify` is.

Two new collections get 60,000 and 3 million short pages. A page has three sentences of one of sogou's
categories, and a random URL as its id. Each collection is then given 11,000 labelled pages of sogou's
training half, trained and reclassified.

- Growth is that of whole commands on every core, start-up included. Memory is the peak of the anonymous
  memory of a command and its workers together, sampled 20 times a second, so mapped files are left out.
- A small job is timed on both collections in turn, as a command and on an open collection. The figure is
  the median. The page that is added is also classified, after a label that the model has yet to see.
- Speed is that of `Collection.reclassify` on a freshly opened collection: loading the model, reading postings
  and storing are included, and importing is not. scikit-learn predicts a sample of the same pages from ready
  vectors. Both are pinned to one core.

It needs Linux, 14 GB in the temporary folder and about a quarter of an hour.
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
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import psutil

from benchmarks import peers, search_at_scale
from benchmarks.cluster import client_share, two_workers
from benchmarks.datasets import collection, half, pages, scratch
from benchmarks.report import Row, seconds
from pagekin import Collection

FEW, MANY = 60_000, 3_000_000
LARGE = 600_000  # for the benchmarks that use `mixed_pages`
_LABELLED, _PEER_SAMPLE = 11_000, 3000
_SITES, _SENTENCES, _LONGEST_SENTENCE = 1000, 3, 100
_OPEN_TURNS, _COMMAND_TURNS = 21, 5


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(data: Path, many: int = MANY) -> Iterator[Row]:
    base = collection(data, "sogou")
    base.train()
    yield _against_scikit_learn(data, base.backup(scratch()).folder)
    small, big = scratch(), scratch()
    yield from growth(data, small, big, many)
    yield from small_jobs(data, small, big)
    yield from search_at_scale.compare(data, big)
    yield from in_parallel(small, big)
    for folder in (small, big):
        shutil.rmtree(folder)


def growth(data: Path, small: Path, big: Path, many: int = MANY) -> Iterator[Row]:
    """Makes the two collections."""
    costs = _grow(data, small, FEW), _grow(data, big, many)
    for job, target in (("add", "0.7x or more"), ("reclassify", "1x or more")):
        few, large = (cost[job] for cost in costs)
        rates = many / large.seconds, FEW / few.seconds
        yield Row(
            f"`{job}`, {many:,} pages against {FEW:,}",
            f"{rates[0] / rates[1]:.2f}x the rate ({rates[0]:,.0f} against {rates[1]:,.0f} pages/s)",
            target,
        )
        yield Row("Its peak memory", f"{large.megabytes:,.0f} MB against {few.megabytes:,.0f}", "under 2 GB")
    info = Collection(big).info()
    yield Row("The large collection on disk", f"{info.bytes / info.pages / 1000:.1f} kB a page")


def small_jobs(data: Path, small: Path, big: Path) -> Iterator[Row]:
    """It adds some pages to both collections, and labels them."""
    new, file = short_pages(data, time.time_ns()), scratch().with_suffix(".jsonl")
    with Collection(big) as large, Collection(small) as few:
        for how, turns in (("on an open collection", _OPEN_TURNS), ("as a command", _COMMAND_TURNS)):
            times = defaultdict(list)
            for turn, page in enumerate(islice(new, turns)):
                file.write_bytes(orjson.dumps(page))
                for name, (method, arguments) in _small_jobs(file, page["url"]).items():
                    job = method if turns == _OPEN_TURNS else partial(_command, *arguments)
                    step = -1 if turn % 2 else 1  # the one that goes first finds the caches colder
                    times[name].append(
                        [seconds(partial(job, own=own)) for own in (large, few)[::step]][::step]
                    )
            for name, pairs in times.items():
                slow, quick = map(statistics.median, zip(*pairs, strict=True))
                measured = f"{slow / quick:.2f}x the time ({slow * 1000:.1f} against {quick * 1000:.1f} ms)"
                yield Row(f"{name} {how}, large against small", measured, "at most 2x")


def _small_jobs(file: Path, url: str) -> dict[str, tuple[Callable, list]]:
    """Each as a function of a collection, and as a command's arguments."""
    gone = f"{url}/gone"
    return {
        "Adding one page": (lambda own: own.add(file), ["add", file]),
        "A label": (lambda own: own.label("sports", pages=url), ["label", "sports", "--page", url]),
        "An unknown id": (lambda own: own.label("sports", pages=gone), ["label", "sports", "--page", gone]),
    }


def _command(name: str, *arguments: object, own: Collection) -> None:
    """An unknown id ends it with status 1, so the sign that it worked is that it wrote its result."""
    line = [sys.executable, "-m", "pagekin", name, own.path, *arguments, "--json"]
    orjson.loads(subprocess.run(list(map(str, line)), capture_output=True, check=False).stdout)


def short_pages(data: Path, seed: int) -> Iterator[dict[str, str]]:
    """Their URLs come in no order, which is the worst case for the catalog's indexes."""
    chance = random.Random(seed)
    categories = [
        [one for one in own if len(one) <= _LONGEST_SENTENCE] for own in _sentences(data)[0].values()
    ]
    while True:
        url = f"https://site{chance.randrange(_SITES)}.example/news/{chance.getrandbits(48):012x}.html"
        yield {"url": url, "text": "".join(chance.choices(chance.choice(categories), k=_SENTENCES))}


def mixed_pages(data: Path, seed: int) -> Iterator[dict[str, str]]:
    """Each has as many sentences as a random training page, drawn from all pages of that one's category."""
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


def in_parallel(small: Path, big: Path) -> Iterator[Row]:
    with on_cores(1):
        one = _reclassifying(big, 1)
    with on_cores(2):
        two = _reclassifying(big, 1)
    yield Row("`reclassify` on two cores against one", f"{one / two:.2f}x", "1.7x or more")
    with two_workers() as address:
        client_share(address, "reclassify", small)
        share = client_share(address, "reclassify", big)
    yield Row("The client's share of its CPU time on Dask", share, "10% or less")


def _grow(data: Path, path: Path, count: int) -> dict[str, Cost]:
    file = scratch().with_suffix(".jsonl")
    with file.open("wb") as lines:
        lines.writelines(orjson.dumps(page) + b"\n" for page in islice(short_pages(data, 0), count))
    os.sync()
    adding = command_cost("add", path, file)
    file.unlink()
    with Collection(path) as own:
        own.add(pages(data, "sogou", "train")[:_LABELLED])
        own.train()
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
