"""Adding pages over HTTP while clients search, on 20,000 pages of sogou's training half.

One client posts the pages to a new collection in batches of 100, and waits for each answer. Meanwhile eight
clients send the search benchmark's queries without a pause. They all share the machine with the server. The
rate is compared with that of `add` for the same pages from a JSON Lines file, in this process and on one
core. Start-up counts on neither side: each first adds 1,000 pages, which are not timed.
"""

import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from threading import Event

import orjson

from benchmarks.datasets import pages, scratch
from benchmarks.report import Row, seconds
from benchmarks.search import queries
from benchmarks.web import searched, served
from pagekin import Collection

BATCH, CLIENTS, UNTIMED, PAGES = 100, 8, 1000, 20_000


def run(data: Path) -> Iterator[Row]:
    every, texts = pages(data, "sogou", "train"), queries(data)
    yield from compared(every[:UNTIMED], every[UNTIMED:PAGES], texts)


def compared(first: list[dict], timed: list[dict], texts: list[str]) -> Iterator[Row]:
    alone = len(timed) / _add_on_one_core(first, timed)
    for clients in (0, CLIENTS):
        (collection := Collection(scratch())).add([])
        with served(collection) as address, ThreadPoolExecutor(CLIENTS) as threads:
            _post(address, _bodies(first))
            bodies, stop = _bodies(timed), Event()
            searching = [threads.submit(_search, address, texts, seed, stop) for seed in range(clients)]
            try:
                start, refused = time.perf_counter(), _post(address, bodies)
                taken = time.perf_counter() - start
            finally:
                stop.set()
            waits = [wait for client in searching for wait in client.result()]
        lost = len({page["id"] for page in (*first, *timed)}) - collection.health().pages
        answered = sorted(wait for wait in waits if wait is not None)
        rate, errors = len(timed) / taken, refused + abs(lost) + len(waits) - len(answered)
        measured = (
            f"{rate / alone:.2f}x the rate of `add` ({rate:,.0f} and {alone:,.0f} pages/s); {errors} errors"
        )
        if not clients:
            yield Row(f"Adding over HTTP in batches of {BATCH}, with nobody searching", measured)
            continue
        yield Row(f"The same, while {clients} clients search", measured, "0.5x; no errors")
        slow = answered[len(answered) * 95 // 100]
        yield Row("Those searches", f"{len(answered) / taken:,.0f} a second; 95% within {slow * 1000:.0f} ms")


def _add_on_one_core(first: list[dict], timed: list[dict]) -> float:
    collection, file, cores = Collection(scratch()), scratch().with_suffix(".jsonl"), os.sched_getaffinity(0)
    file.write_bytes(b"\n".join(map(orjson.dumps, timed)))
    collection.add(first, jobs=1)
    os.sched_setaffinity(0, [min(cores)])
    try:
        return seconds(lambda: collection.add(file, jobs=1))
    finally:
        os.sched_setaffinity(0, cores)


def _bodies(some: list[dict]) -> list[bytes]:
    return [orjson.dumps(some[start : start + BATCH]) for start in range(0, len(some), BATCH)]


def _post(address: str, bodies: list[bytes]) -> int:
    """The number of batches that were refused, wholly or in part."""
    refused = 0
    with closing(HTTPConnection(address)) as connection:
        for body in bodies:
            connection.request("POST", "/api/add", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            refused += response.status != 200 or orjson.loads(answer)["failed"] > 0
    return refused


def _search(address: str, texts: list[str], seed: int, stop: Event) -> list[float | None]:
    """How long each search took, or None for one that failed."""
    chance, waits = random.Random(seed), list[float | None]()
    with closing(HTTPConnection(address)) as connection:
        while not stop.is_set():
            try:
                waits.append(seconds(lambda: searched(connection, chance.choice(texts))))
            except (OSError, HTTPException):
                waits.append(None)
                connection.close()
    return waits
