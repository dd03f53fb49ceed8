"""`ask`, against a simulation: a mock server that knows each page's label and is wrong 15% of the time.

A wrong answer is any other category, at random. A real language model's errors would be less even.
The collection holds sogou's first 20,000 training pages, and the categories have opaque names, so only the
answers teach. The score is on the test half, where unknown counts as wrong.
"""

import random
import shutil
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

import orjson

from benchmarks.datasets import pages, scratch
from benchmarks.report import Row
from pagekin import Collection
from pagekin.labels.chat import TEXT_CHARACTERS

POOL, ASKED, WRONG, DRAWS = 20_000, 300, 0.15, 5


class Mock(BaseHTTPRequestHandler):
    truth: dict[str, str]
    names: list[str]
    draw: int

    def do_POST(self) -> None:
        request = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = orjson.loads(request["messages"][-1]["content"])["text"]
        chance, name = random.Random(f"{self.draw} {text}"), self.truth[text]
        if chance.random() < WRONG:
            name = chance.choice([other for other in self.names if other != name])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(orjson.dumps({"choices": [{"message": {"content": name}}]}))

    def log_message(self, format: str, *args: object) -> None:
        pass


def run(data: Path) -> Iterator[Row]:
    scores = list(accuracies(pages(data, "sogou", "train")[:POOL], pages(data, "sogou", "test"), DRAWS))
    measured = f"{mean(scores):.1f} ({min(scores):.1f} to {max(scores):.1f})"
    yield Row(
        f"`ask` for {ASKED} of sogou's pages, from a mock that is wrong {WRONG:.0%} of the time",
        measured,
        "85",
    )


def accuracies(pool: list[dict], test: list[dict], draws: int) -> Iterator[float]:
    classes = sorted({page["labels"][0] for page in pool})
    opaque = {name: f"zq{chr(ord('a') + number) * 3}" for number, name in enumerate(classes)}
    Mock.truth = {page["text"][:TEXT_CHARACTERS]: opaque[page["labels"][0]] for page in pool}
    Mock.names, test = (
        list(opaque.values()),
        [page | {"labels": [opaque[page["labels"][0]]]} for page in test],
    )
    with Collection(scratch()) as unasked:
        unasked.add(pool, ignore_labels=True)
        unasked.categories(Mock.names)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for draw in range(draws):
            Mock.draw = draw
            with Collection(shutil.copytree(unasked.path, scratch())) as collection:
                collection.ask(f"http://127.0.0.1:{server.server_port}/v1", "mock", pages=ASKED)
                yield 100 * collection.evaluate(test).accuracy
        server.shutdown()
