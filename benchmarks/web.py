"""The web server on sogou's training half: search over HTTP, and search under load.

The first rows send the search benchmark's 200 queries, one after another on one connection, to a server in
its own process. Each answer has the top 10 with snippets, and the facets. Stock Whoosh and tantivy
answer the same queries in this process, each with its own snippets. Each time is the total of the best pass.

For the last row 32 clients search for a minute, while other processes take turns to `add` pages of the test
half and to `reclassify`. The threshold changes with each run, and so does the number of predicted pages. An
answer is half-applied if its counts do not add up, if the collection shrinks, or if it shows a number of
predicted pages that no finished command left.
"""

import lzma
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson

from benchmarks.report import Row, seconds
from benchmarks.search import queries, stock_index, stock_query, stock_search, tantivy_index
from pagekin import Collection

_COMMAND = [sys.executable, "-m", "pagekin"]
_CLIENTS, _LOAD_SECONDS, _ADDED_PAGES = 32, 60, 1000


@dataclass
class _Seen:
    answers: int = 0
    errors: int = 0
    inconsistent: int = 0
    predicted: set[int] = field(default_factory=set)


def run(data: Path) -> Iterator[Row]:
    texts = queries(data)
    with tempfile.TemporaryDirectory() as folder, Collection(Path(folder, "sogou")) as collection:
        collection.add(data / "labelled/sogou/train.jsonl.xz")
        with served(collection) as address:
            yield from against_peers(data, address, texts)
            collection.train()
            yield under_load(data, collection, address, texts)


def against_peers(data: Path, address: str, texts: list[str]) -> Iterator[Row]:
    with closing(HTTPConnection(address)) as connection:
        ours = seconds(lambda: [searched(connection, text) for text in texts], 5)
    stock = stock_index(data)
    with stock.searcher() as searcher:
        theirs = seconds(
            lambda: [stock_search(searcher, stock_query(stock, text), True) for text in texts], 2
        )
    each = 1000 / len(texts)
    yield Row(
        "Search with snippets over HTTP, against stock Whoosh in-process",
        f"{theirs / ours:.1f}x ({ours * each:.3g} ms a query against {theirs * each:.3g} ms)",
        "5x or more",
    )
    peer = tantivy_index(data)
    theirs = seconds(lambda: [peer.search_with_snippets(text) for text in texts], 5)
    yield Row(
        "The same against tantivy in-process, which pays for no HTTP",
        f"{theirs / ours:.2f}x its speed ({theirs * each:.3g} ms)",
    )


def under_load(data: Path, collection: Collection, address: str, texts: list[str]) -> Row:
    end, finished, rounds = time.monotonic() + _LOAD_SECONDS, {_predicted(collection.search().facets)}, 0
    path, thresholds = str(collection.store.path), cycle(["0", "0.9"])
    with ThreadPoolExecutor(_CLIENTS) as pool, lzma.open(data / "labelled/sogou/test.jsonl.xz") as lines:
        clients = [pool.submit(_client, address, texts, seed, end) for seed in range(_CLIENTS)]
        while time.monotonic() < end:
            if pages := b"".join(islice(lines, _ADDED_PAGES)):
                _pagekin("add", path, "-", "--format", "jsonl", "--ignore-labels", given=pages)
                finished.add(_predicted(collection.search().facets))  # `add` classifies its pages
            _pagekin("reclassify", path, "--min-confidence", next(thresholds))
            finished.add(_predicted(collection.search().facets))
            rounds += 1
    seen = [client.result() for client in clients]
    half_applied = sum(each.inconsistent + len(each.predicted - finished) for each in seen)
    return Row(
        "32 clients for a minute while `add` and `reclassify` run",
        f"{sum(each.errors for each in seen)} errors and {half_applied} half-applied states in "
        f"{sum(each.answers for each in seen):,} answers, over {rounds} rounds of both",
        "no error, no half-applied state",
    )


def _client(address: str, texts: list[str], seed: int, end: float) -> _Seen:
    seen, chance, most_pages = _Seen(), random.Random(seed), 0
    with closing(HTTPConnection(address, timeout=30)) as connection:
        while time.monotonic() < end:
            text = chance.choice(["", chance.choice(texts)])
            try:
                found = searched(connection, text)
            except (HTTPException, OSError):
                seen.errors += 1
                connection.close()
                continue
            total, categories, sources = (
                found["total"],
                found["facets"]["category"],
                found["facets"]["source"],
            )
            seen.answers += 1
            adds_up = (
                total == sum(categories.values()) == sum(sources.values()) + categories.get("unknown", 0)
            )
            seen.inconsistent += not adds_up
            if not text:
                seen.inconsistent += total < most_pages
                seen.predicted.add(_predicted(found["facets"]))
                most_pages = total
    return seen


def _predicted(facets: dict[str, dict[str, int]]) -> int:
    return facets["source"].get("predicted", 0)


def searched(connection: HTTPConnection, text: str) -> Any:
    connection.request("GET", "/api/search?" + urlencode({"q": text}))
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise HTTPException(body.decode())
    return orjson.loads(body)


def _pagekin(*arguments: str, given: bytes = b"") -> None:
    subprocess.run([*_COMMAND, *arguments, "--json"], input=given, stdout=subprocess.DEVNULL, check=True)


@contextmanager
def served(collection: Collection) -> Iterator[str]:
    command = [*_COMMAND, "serve", str(collection.store.path), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield urlsplit(orjson.loads(server.stdout.readline())["url"]).netloc
        finally:
            server.terminate()
