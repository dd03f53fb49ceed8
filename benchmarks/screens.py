"""The web app's screens on 60,000 pages: both halves of sogou, and headlines to make up the number.

One page in ten has its label. The server runs in its own process, and is warm. A screen's time is the
median of five requests, each with another query or page where it takes one. A step in the queue is the
saving of a label and the loading of the next page, half a second after the step before.
"""

import lzma
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from itertools import chain, islice
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

import lxml.html
import orjson

from benchmarks.report import Row, seconds
from benchmarks.web import served
from pagekin import Collection

_PAGES, _STEPS = 60_000, 60
_FILES = ("sogou/train", "sogou/test", "headlines/train")
_QUERIES = ("比赛", "中国 经济", "手机怎么选", "北京", "大学 招生")
_PLAIN = ("/", "/search", "/categories", "/model", "/runs", "/suggest", "/add", "/classify", "/docs")


def run(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Collection(Path(folder, "news")) as collection:
        collection.add(_pages(data))
        collection.train()
        collection.reclassify()
        collection.suggest()
        collection.audit(50)
        yield from measure(collection)


def _pages(data: Path) -> Iterator[dict]:
    lines = chain.from_iterable(lzma.open(data / f"labelled/{name}.jsonl.xz") for name in _FILES)  # noqa: SIM115
    for number, line in enumerate(islice(lines, _PAGES)):
        page = orjson.loads(line)
        yield page | {"id": f"page-{number}", "labels": page["labels"] if number % 10 == 0 else []}


def measure(collection: Collection) -> Iterator[Row]:
    screens = {
        path: [path] * 5 for path in (*_PLAIN, "/review", "/review?kind=suspects", "/review?kind=audit")
    }
    for path in ("/search", "/search/label"):
        screens[f"{path}?q="] = [f"{path}?{urlencode({'q': query})}" for query in _QUERIES]
    screens["/page"] = [f"/page?id=page-{number}" for number in range(8, 13)]
    with served(collection) as address, closing(HTTPConnection(address)) as connection:
        for path in ("/review", "/page?id=page-1", "/search?q=a", "/model"):
            _settled(connection, path)
        times = {
            name: median(seconds(lambda path=path: _ask(connection, path)) for path in paths)
            for name, paths in screens.items()
        }
        slowest = ", ".join(
            f"`{name}` {times[name] * 1000:.0f} ms" for name in sorted(times, key=times.get)[::-1][:3]
        )
        yield Row(f"The three slowest of {len(times)} screens", slowest, "under 300 ms")
        steps = [_step(connection) for _ in range(_STEPS)]
    yield Row(
        f"Saving a label and showing the next page, {_STEPS} times",
        f"median {median(steps) * 1000:.0f} ms; 90% within {quantiles(steps, n=10)[-1] * 1000:.0f} ms",
        "under 100 ms",
    )


def _step(connection: HTTPConnection) -> float:
    page = lxml.html.fromstring(_settled(connection, "/review"))
    form = dict(page.get_element_by_id("chooser").form_values()) | {"label": page.xpath("//button/@value")[0]}
    time.sleep(0.5)
    return seconds(lambda: _settled(connection, _ask(connection, "/label", urlencode(form))))


def _settled(connection: HTTPConnection, path: str) -> str:
    """The screen, once it no longer waits for the server."""
    while "data-poll" in (text := _ask(connection, path)):
        time.sleep(0.05)
    return text


def _ask(connection: HTTPConnection, path: str, form: str | None = None) -> str:
    """The answer's text, or where it leads."""
    headers = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
    connection.request("POST" if form else "GET", path, form, headers)
    response = connection.getresponse()
    text = response.read().decode()
    assert response.status < 400, text
    return response.getheader("location") or text
