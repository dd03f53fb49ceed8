"""A segment: up to 65,535 pages' postings, in arrays that never change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pagekin.indexer.arrayfile import ArrayFile, prefixed, within, write_arrays
from pagekin.indexer.copies import Bands
from pagekin.indexer.index.lexicon import Lexicon
from pagekin.indexer.ragged import chain_offsets, locate, offsets_of

MAX_PAGES = 0xFFFF
# Positions run on through a segment. A page starts on a new stretch, so a table gives its number.
STRETCH_BITS = 7
REBUILD = "Run `pagekin rebuild` to remake the index from the catalog."
TABLES = ("counted", "han", "latin")
_THIS_AND_NEXT = np.array([[0], [1]])


@dataclass(eq=False)
class Postings:
    """For each key, a run of places: page numbers or positions, ascending."""

    keys: np.ndarray  # uint64, ascending
    offsets: np.ndarray  # uint32
    places: np.ndarray
    counts: np.ndarray | None = None  # beside page numbers; 255 means that or more
    lexicon: Lexicon | None = None  # None where the key itself spells the term

    def run(self, key: int) -> slice:
        """Where a key's places are; empty if it has none."""
        number = int(self.keys.searchsorted(np.uint64(key)))
        if number == len(self.keys) or self.keys.item(number) != key:
            return slice(0, 0)
        return slice(self.offsets.item(number), self.offsets.item(number + 1))

    @classmethod
    def chain(cls, tables: Sequence["Postings"]) -> "Postings":
        counts = [table.counts for table in tables if table.counts is not None]
        lexicons = [table.lexicon for table in tables if table.lexicon]
        return cls(
            np.concatenate([table.keys for table in tables]),
            chain_offsets([table.offsets for table in tables]),
            np.concatenate([table.places for table in tables]),
            np.concatenate(counts) if counts else None,
            Lexicon.chain(lexicons) if lexicons else None,
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"keys": self.keys, "offsets": self.offsets, "places": self.places}
        if self.counts is not None:
            arrays["counts"] = self.counts
        if self.lexicon is not None:
            arrays |= {"letters": self.lexicon.letters, "ends": self.lexicon.ends}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Postings":
        keys = arrays["keys"]
        lexicon = Lexicon(keys, arrays["letters"], arrays["ends"]) if "letters" in arrays else None
        return cls(keys, arrays["offsets"], arrays["places"], arrays.get("counts"), lexicon)


@dataclass(eq=False)
class Columns:
    """One row a page."""

    keys: np.ndarray  # the catalog's permanent key
    versions: np.ndarray  # the catalog's content version
    stories: np.ndarray  # equal for near-copies
    dates: np.ndarray  # as the number YYYYMMDD, or 0
    sites: np.ndarray  # the key of the page's term in Field.SITE, or 0
    lengths: np.ndarray  # terms in each Field
    stretches: np.ndarray  # how many the page's positions take
    title_units: np.ndarray  # how many positions the title takes
    sketches: np.ndarray


@dataclass(eq=False)
class Segment:
    columns: Columns
    counted: Postings  # pages and counts, by terms.term_key
    han: Postings  # positions, by terms.han_key
    latin: Postings  # positions of unstemmed words, by terms.term_key with no field
    stretch_pages: np.ndarray  # the page of position p is stretch_pages[p >> STRETCH_BITS]
    bands: Bands
    file: ArrayFile | None = None

    def __len__(self) -> int:
        return len(self.columns.keys)

    @cached_property
    def newest(self) -> int:
        """The highest version of its pages."""
        return int(self.columns.versions.max(initial=0))

    @cached_property
    def key_range(self) -> tuple[int, int]:
        keys = self.columns.keys[self.columns.versions > 0]
        return (int(keys.min()), int(keys.max())) if len(keys) else (1, 0)

    def pages_of(self, keys: np.ndarray) -> np.ndarray:
        """Each key's page number, or -1."""
        ordered, pages = self._by_key
        return pages[locate(ordered, keys)]

    @cached_property
    def _by_key(self) -> tuple[np.ndarray, np.ndarray]:
        pages = np.flatnonzero(self.columns.versions > 0)  # the others were never stored
        pages = pages[np.argsort(self.columns.keys[pages], kind="stable")]
        return self.columns.keys[pages], np.r_[pages, -1].astype(np.int32)

    @cached_property
    def first_positions(self) -> np.ndarray:
        """Where each page's positions start, and then where the last page's end."""
        return (offsets_of(self.columns.stretches) << STRETCH_BITS).astype(np.uint32)

    def position_bounds(self, pages: np.ndarray) -> np.ndarray:
        """A row of the pages' first positions, and a row of their ends."""
        return self.first_positions.take(pages + _THIS_AND_NEXT)

    def save(self, path: Path) -> None:
        arrays = prefixed(vars(self.columns), "columns") | prefixed(self.bands._asdict(), "bands")
        for table in TABLES:
            arrays |= prefixed(getattr(self, table).to_arrays(), table)
        write_arrays(path, arrays | {"stretch_pages": self.stretch_pages})

    @classmethod
    def open(cls, path: Path) -> "Segment":
        file = ArrayFile(path, REBUILD)
        try:
            counted, han, latin = (Postings.from_arrays(within(file.arrays, table)) for table in TABLES)
            columns, bands = Columns(**within(file.arrays, "columns")), Bands(**within(file.arrays, "bands"))
            return cls(columns, counted, han, latin, file.arrays["stretch_pages"], bands, file)
        except (KeyError, TypeError) as error:
            raise file.damaged() from error

    def verify(self, *prefixes: str) -> None:
        if self.file:
            self.file.verify(*prefixes)
