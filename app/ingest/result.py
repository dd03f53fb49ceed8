"""What `add` and `crawl` report of the pages that they stored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pagekin.core.labels import respeller
from pagekin.core.page import Skip
from pagekin.indexer.catalog.catalog import Catalog
from pagekin.indexer.catalog.labels import Labelling

_SKIPS_KEPT = 1000


@dataclass
class Added:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    skipped: int = 0
    failed: int = 0  # the skipped records that could not be read or stored
    retired: int = 0
    held_back: int = 0  # pages whose loss or replacement the brake did not let through
    orphaned: int = 0  # retired pages whose labels found no other page
    labelled: int = 0
    protected: int = 0  # pages that keep labels given since, in place of those that they came with
    categories: dict[str, int] = field(default_factory=dict)  # among the labels given now
    skips: list[Skip] = field(default_factory=list)  # the first thousand
    notes: list[str] = field(default_factory=list)

    def count_labels(self, labellings: Sequence[Labelling], catalog: Catalog) -> None:
        self.labelled += len(labellings)
        respell = respeller(catalog.categories.names().values())
        for name, count in Counter(name for labelling in labellings for name in labelling.labels).items():
            self.categories[respell(name)] = self.categories.get(respell(name), 0) + count

    def skip(self, skip: Skip) -> None:
        self.skipped += 1
        self.failed += skip.failed
        if (self.failed if skip.failed else self.skipped) <= _SKIPS_KEPT:
            self.skips.append(skip)
