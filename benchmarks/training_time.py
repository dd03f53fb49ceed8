"""How long `train` takes with 10 labelled pages a class, on one core.

`train` runs as a whole process, start-up included, and the better of two runs counts. The peer is one fit of
LinearSVC, with its default cost, to ready vectors of sogou's whole training half. The small collection is
the first 20,000 of those pages, and the large one adds the mixed pages of scale.py to them. Memory is
measured as it is there. It needs 6 GB in the temporary folder.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sklearn.svm import LinearSVC

from benchmarks import datasets, peers
from benchmarks.drawing import draw, first_labels, give_labels, unlabelled
from benchmarks.report import Row, seconds
from benchmarks.scale import LARGE, command_cost, mixed_pages, on_cores

SMALL = 20_000


def run(data: Path, large: int = LARGE) -> Iterator[Row]:
    pages, found = datasets.pages(data, "sogou", "train")[:SMALL], peers.vectors(data, "sogou")
    collection = unlabelled(pages)
    give_labels(collection, [pages[row] for row in draw(first_labels(pages), 10, 0)])
    with on_cores(1):
        peer = seconds(lambda: LinearSVC().fit(found.train, found.train_labels), 2)
        small = min(command_cost("train", collection.store.path) for _ in range(2))
    measured = f"{small.seconds / peer:.1f} fits ({small.seconds:.1f} s against {peer:.1f} s)"
    yield Row(f"`train` on {SMALL:,} pages", f"{measured}; {small.megabytes:.0f} MB", "3 fits or less")
    if large > SMALL:
        collection.add(islice(mixed_pages(data, 0), large - SMALL))
        with on_cores(1):
            big = min(command_cost("train", collection.store.path) for _ in range(2))
        measured = (
            f"{big.seconds / small.seconds:.1f}x the time ({big.seconds:.1f} s); {big.megabytes:.0f} MB"
        )
        yield Row(f"The same on {large:,} pages", measured, "2x or less, under 2 GB")
