"""`classify` of raw Chinese news against fastText, through the Python interface, on one core.

Both sides learn from sogou's training half and cut words with rjieba. fastText trains for 40 epochs with its
other settings at their defaults. Its time is that of cutting, joining the words with spaces, and `predict`.
pagekin's also includes a calibrated confidence and the check for unknown pages. The two take turns on runs
of 1,000 test pages, or on the whole test half as one batch, and the best of three times counts for each.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import rjieba

from benchmarks import datasets
from benchmarks.report import Row, seconds
from pagekin import Collection, Model

EPOCHS, SINGLE_PAGES = 40, 3000


def spaced(text: str) -> str:
    return " ".join(rjieba.cut(text)).replace("\n", " ")


def trained_peer(data: Path) -> Any:
    path = datasets.scratch()
    with path.open("w", encoding="utf-8") as file:
        for page in datasets.pages(data, "sogou", "train"):
            print(f"__label__{page['labels'][0]}", spaced(page["text"]), file=file)
    return fasttext.train_supervised(str(path), epoch=EPOCHS, verbose=0)


def run(data: Path) -> Iterator[Row]:
    collection = datasets.collection(data, "sogou")
    collection.train()
    yield from compare(collection, trained_peer(data), datasets.pages(data, "sogou", "test"))


def compare(collection: Collection, peer: Any, test: list[dict]) -> Iterator[Row]:
    pages = [{"text": page["text"]} for page in test]
    shipped = Model.load(collection.export_model(datasets.scratch()).path)

    def theirs(own: list[dict]) -> list:
        return peer.predict([spaced(page["text"]) for page in own])[0]

    def ours(own: list[dict]) -> list:
        return collection.classify(own, jobs=1)

    labels = (
        [answer.labels for answer in ours(pages)],
        [(own[0].removeprefix("__label__"),) for own in theirs(pages)],
    )
    right = (
        100 * np.mean([own == tuple(page["labels"]) for own, page in zip(side, test, strict=True)])
        for side in labels
    )
    yield Row("Accuracy, with unknown pages counted as wrong", "{:.1f} (fastText {:.1f})".format(*right))
    yield _row("`Collection.classify`, one batch", ours, theirs, [pages], "1.0x")
    runs = [pages[start : start + 1000] for start in range(0, min(SINGLE_PAGES, len(pages)), 1000)]
    for name, classify in (("Collection", collection.classify), ("Model", shipped.classify)):
        yield _row(
            f"`{name}.classify`, one page a call",
            _each(classify),
            _each(lambda page: theirs([page])),
            runs,
            "0.33x",
        )


def _each(work: Callable) -> Callable:
    return lambda pages: [work(page) for page in pages]


def _row(work: str, ours: Callable, theirs: Callable, runs: list[list[dict]], target: str) -> Row:
    times = [[[seconds(partial(side, pages)) for side in (ours, theirs)] for pages in runs] for _ in range(3)]
    own, peer = np.min(times, axis=0).sum(axis=0) / sum(map(len, runs)) * 1e6
    return Row(work, f"{peer / own:.2f}x fastText's speed ({own:.0f} against {peer:.0f} µs a page)", target)
