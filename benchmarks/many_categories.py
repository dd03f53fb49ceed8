"""The memory that `train` takes with very many categories.

The first pages of sogou's training half are sorted by class and dealt into categories of equal size. Pages of
neighbouring categories are then as alike as those of one, which is the hardest case for the SVM. Memory is
measured as in scale.py. It takes about four minutes.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.report import Row
from benchmarks.scale import command_cost
from pagekin import Collection

CASES = ((750, 1500), (2000, 40_000))  # categories and pages


def run(data: Path) -> Iterator[Row]:
    for categories, size in CASES:
        pages = sorted(datasets.pages(data, "sogou", "train")[:size], key=lambda page: page["labels"])
        with Collection(datasets.scratch()) as collection:
            collection.add(page | {"labels": [f"c{n * categories // size}"]} for n, page in enumerate(pages))
            cost = command_cost("train", collection.path)
            trained = collection.store.catalog.models.get().report["pages"]
        yield Row(
            f"`train`, {categories:,} categories on {size:,} pages",
            f"{cost.megabytes / 1000:.1f} GB, {cost.seconds:.0f} s; it learned from {trained:,} pages",
            "under 4 GB",
        )
