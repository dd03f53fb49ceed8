"""Each job through each interface, on small and large collections, of text and of HTML.

Pages are sogou's, mixed from its sentences past the 43,995th; the HTML ones are wrapped in a menu. The first
half is labelled. `classify`, `evaluate` and `ask` get 10 pages, a mock answers `ask`, and `export --since`
gives the pages that were reclassified. The command line is a whole process; Python and HTTP are warm.
Figures are milliseconds for 10, 1,000 and 60,000 pages. They serve to find gaps, with no peer.
"""

import html
import http.client
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from urllib.parse import quote, urlsplit

import orjson

from benchmarks import datasets
from benchmarks.datasets import command
from benchmarks.report import Row, seconds
from benchmarks.scale import mixed_pages
from benchmarks.writing_jobs import mock_labeller
from pagekin import Collection, Model

SIZES = (10, 1000, 60_000)
_MENU = "".join(f'<li><a href="/section/{n}">栏目{n}</a></li>' for n in range(40))


def run(data: Path) -> Iterator[Row]:
    times: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for size in SIZES:
        pages = list(islice(chain(datasets.pages(data, "sogou", "train"), mixed_pages(data, 0)), size))
        pages[size // 2 :] = [{"id": page["id"], "text": page["text"]} for page in pages[size // 2 :]]
        for job, interface, work in _jobs(
            pages, datasets.pages(data, "sogou", "test")[:10], size < SIZES[-1]
        ):
            took = seconds(work)
            if (took < 0.5 or (interface != "CLI" and took < 3)) and not job.startswith(
                ("add, text", "add, HTML", "remove", "ask")
            ):
                took = seconds(work, 2)
            times[job][interface].append(f"{took * 1000:,.0f}" if took > 0.01 else f"{took * 1000:.1f}")
    for job, interfaces in times.items():
        yield Row(job, "; ".join(f"{name} {' / '.join(own)}" for name, own in interfaces.items()))


def _as_html(page: dict) -> dict:
    body = "".join(f"<p>{html.escape(line)}</p>" for line in page["text"].split("\n"))
    return {"id": page["id"], "labels": page.get("labels"), "html": f"<ul>{_MENU}</ul><div>{body}</div>"}


def _written(pages: list[dict]) -> Path:
    path = datasets.scratch().with_suffix(".jsonl")
    path.write_bytes(b"\n".join(map(orjson.dumps, pages)))
    return path


def _jobs(pages: list[dict], asked: list[dict], both_ways: bool) -> Iterator[tuple[str, str, Callable]]:
    """`both_ways` also runs the long jobs in Python, where only start-up would differ."""
    path, first = datasets.scratch(), pages[0]["id"]
    text, marked_up = _written(pages), _written(list(map(_as_html, pages)))
    few, few_html, out = _written(asked), _written(list(map(_as_html, asked))), path.with_suffix(".csv")
    yield "add, text", "CLI", lambda: command("add", path, text)
    yield "add, HTML", "CLI", lambda: command("add", datasets.scratch(), marked_up)
    own = Collection(path)
    long_jobs: dict[str, tuple[list, Callable]] = {
        "train": ([], own.train),
        "reclassify": ([], own.reclassify),
        "rebuild": ([], own.rebuild),
        "compare": (["--methods", "bayes,svm"], lambda: own.compare(methods=["bayes", "svm"])),
    }
    shipped, words, question = (
        path.with_suffix(".model"),
        path.with_suffix(".txt"),
        "中国的汽车市场今年怎么样",
    )
    words.write_text("电脑, 计算机")
    endpoint, cursor = f"{mock_labeller().url}/v1", own.cursor
    loaded = cache(lambda: Model.load(shipped))
    short_jobs: dict[str, tuple[list, Callable]] = {
        "add, unchanged": ([text], lambda: own.add(text)),
        "add --sync, unchanged": ([text, "--sync"], lambda: own.add(text, sync=True)),
        "classify, text": ([few], lambda: own.classify(few)),
        "classify, HTML": ([few_html], lambda: own.classify(few_html)),
        "evaluate": ([few], lambda: own.evaluate(few)),
        "export-model": ([shipped], lambda: own.export_model(shipped)),
        "search": (["中国"], lambda: own.search("中国")),
        "search, a question": ([question], lambda: own.search(question)),
        "search, a typo": (["microsofr"], lambda: own.search("microsofr")),
        "complete": (["中"], lambda: own.complete("中")),
        "synonyms": ([words], lambda: own.synonyms(words)),
        "similar": ([first], lambda: own.similar(first)),
        "info": ([], own.info),
        "categories": ([], own.categories),
        "review": ([], own.review),
        "suggest": ([], own.suggest),
        "terms": ([], own.terms),
        "runs": ([], own.runs),
        "export": ([out], lambda: own.export(out)),
        "export --since": ([out, "--since", cursor], lambda: own.export(out, since=cursor)),
        "check": ([], own.check),
        "label": (["x", "--page", first], lambda: own.label("x", pages=first)),
        "label --none": (["--none", "--page", first], lambda: own.label(pages=first, none=True)),
        "label --keep": (["x", "--query", "航母", "--keep"], lambda: own.label("x", query="航母", keep=True)),
        "rules": ([], own.rules),
    }
    for job, (arguments, work) in (long_jobs | short_jobs).items():
        name = job.split()[0].rstrip(",")
        yield job, "CLI", partial(command, name, path, *arguments)
        if both_ways or job in short_jobs:
            yield job, "Python", work
    yield "classify, a model's file", "CLI", lambda: command("classify", shipped, few)
    yield "classify, a model's file", "Python", lambda: loaded().classify(few)
    yield "backup", "CLI", lambda: command("backup", path, datasets.scratch())
    yield from _over_http(path, asked, first, question, cursor)
    yield "ask", "CLI", lambda: command("ask", path, "--endpoint", endpoint, "--model", "m", "--pages", 10)
    yield "remove", "CLI", lambda: command("remove", path, pages[-1]["id"], "--yes")
    yield "remove", "Python", lambda: own.remove(pages[-2]["id"], labelled=True)


def _over_http(
    path: Path, asked: list[dict], first: str, question: str, cursor: int
) -> Iterator[tuple[str, str, Callable]]:
    arguments = [sys.executable, "-m", "pagekin", "serve", path, "--port", "0", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            connection = http.client.HTTPConnection(
                urlsplit(orjson.loads(server.stdout.readline())["url"]).netloc
            )

            def ask(route: str, body: object = None) -> None:
                headers = {"Content-Type": "application/json"}
                connection.request(
                    "GET" if body is None else "POST",
                    f"/api/{route}",
                    None if body is None else orjson.dumps(body),
                    headers,
                )
                response = connection.getresponse()
                assert response.status in (200, 202), response.read()
                response.read()

            texts, marked_up = (
                [{"text": p["text"]} for p in asked],
                [{"html": _as_html(p)["html"]} for p in asked],
            )
            ask("classify", texts)
            yield "classify, text", "HTTP", lambda: ask("classify", texts)
            yield "classify, HTML", "HTTP", lambda: ask("classify", marked_up)
            yield "search", "HTTP", lambda: ask("search?q=" + quote("中国"))
            yield "search, a question", "HTTP", lambda: ask("search?q=" + quote(question))
            yield "search, a typo", "HTTP", lambda: ask("search?q=microsofr")
            yield "complete", "HTTP", lambda: ask("complete?q=" + quote("中"))
            yield "export --since", "HTTP", lambda: ask(f"changes?since={cursor}")
            for route in ("categories", "review", "rules", "runs"):
                yield route, "HTTP", partial(ask, route)
            for route in ("train", "reclassify"):
                yield route, "HTTP", lambda route=route: (ask(route, {}), ask("job?wait=60"))
            yield "info", "HTTP", lambda: ask("info")
            yield "label", "HTTP", lambda: ask("label", {"labels": ["y"], "pages": [first]})
        finally:
            server.terminate()
