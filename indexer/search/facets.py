"""Each row's site, category, date and meta values, as arrays to count and filter by."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from pagekin.core.labels import UNKNOWN, clean_label, folded, lineage, respeller
from pagekin.core.urls import site_filter, site_filters
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.ragged import locate, owners
from pagekin.indexer.row_labels import RowLabels
from pagekin.indexer.search.loops import Array, Loop, zeros
from pagekin.indexer.search.periods import date_prefix
from pagekin.indexer.search.results import BY_MODEL, GIVEN, PREDICTED

MAX_VALUES = 100  # of the site facet or a meta facet, besides the ticked ones
_FEW_VALUES = 64  # which Python sorts faster than NumPy


class Facet:
    """Each row has a code, and each code counts toward some values."""

    def __init__(
        self,
        codes: np.ndarray,
        values: Sequence[Sequence[str]],
        clean: Callable[[str], str] = str,
        listed: set[str] | None = None,
        limit: int | None = None,
    ) -> None:
        """Any value filters, but only those `listed` are counted unasked, and at most `limit` of them."""
        self.codes = codes.astype(_code_type(len(values)), copy=False)
        self._code_count, self._clean, self._limit = len(values), clean, limit
        self._names = sorted({name for names in values for name in names})
        self.is_empty = not self._names
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._listed = np.array([listed is None or name in listed for name in self._names], bool)
        self._listed_numbers = np.flatnonzero(self._listed).tolist()
        self._pair_codes = owners(np.array([len(names) for names in values], np.int64))
        self._pair_values = np.array([self._numbers[name] for names in values for name in names], np.intp)

    def mask(self, values: Iterable[str], rows: np.ndarray) -> np.ndarray:
        """Whether each row is under any of the values."""
        numbers = [self._numbers.get(self._clean(value), -1) for value in values]
        chosen = np.zeros(self._code_count, bool)
        chosen[self._pair_codes[np.isin(self._pair_values, numbers)]] = True
        return chosen.take(self.codes.take(rows))

    def tally(self, rows: np.ndarray) -> np.ndarray:
        """How many of the rows have each code."""
        if self._code_count == 1:
            return np.array([len(rows)])
        return _tally(len(rows), self.codes, rows, self._code_count)[0]

    def counts(self, tally: np.ndarray, ticked: Iterable[str] = ()) -> dict[str, int]:
        """Largest first. A ticked value is there even with no rows, so that it can be unticked."""
        totals = np.bincount(self._pair_values, tally.take(self._pair_codes)).astype(np.int64)
        if len(totals) > _FEW_VALUES:
            # One number holds the count and the place in the alphabet, since plain numbers sort fastest.
            ranks = np.arange(len(totals)) - totals * self._listed * len(totals)
            ranks.sort()
            numbers = ranks[: self._limit]
            numbers = numbers[numbers < 0] % len(totals)
            found = dict(
                zip(
                    map(self._names.__getitem__, numbers.tolist()), totals.take(numbers).tolist(), strict=True
                )
            )
        else:
            counts = totals.tolist()
            order = sorted(self._listed_numbers, key=counts.__getitem__, reverse=True)
            found = {self._names[number]: counts[number] for number in order[: self._limit] if counts[number]}
        for name in map(self._clean, ticked):
            found.setdefault(name, totals.item(self._numbers[name]) if name in self._numbers else 0)
        return found


def _code_type(count: int) -> np.dtype:
    """The narrowest, since a tally's time goes on fetching codes from memory."""
    return np.min_scalar_type(count)


@Loop
def _tally(codes: Array, rows: Array, code_count: int) -> tuple[Array]:
    tally = zeros(code_count, np.int64)
    for row in rows:
        tally[codes[row]] += 1
    return (tally,)


def site_facet(snapshot: Snapshot, with_ports: dict[str, np.ndarray]) -> Facet:
    """A site takes in its subdomains, and every port unless it names one."""
    numbers, sites = {0: 0}, [""]  # the hosts, and their numbers by the keys of their terms
    parts = [np.empty(0, np.uint32)]
    for segment in snapshot.segments:
        keys, places = np.unique(segment.columns.sites, return_inverse=True)
        lexicon = segment.counted.lexicon
        assert lexicon is not None
        if new := [key for key in keys.tolist() if key not in numbers]:
            found = locate(lexicon.keys, np.array(new, np.uint64))
            if found.min() < 0:
                segment.verify("counted.keys")
            numbers |= {key: number for number, key in enumerate(new, len(sites))}
            sites += map(lexicon.term, found.tolist())
        parts.append(np.array([numbers[key] for key in keys.tolist()], np.uint32)[places])
    codes = np.concatenate(parts)
    for code, pages in enumerate(with_ports.values(), len(sites)):
        rows = snapshot.rows_of(pages)
        codes[rows[rows >= 0]] = code
    sites += with_ports
    listed = {sites[code] for code in np.flatnonzero(np.bincount(codes)).tolist()}
    return Facet(codes, [site_filters(site) for site in sites], site_filter, listed, MAX_VALUES)


def date_facet(dates: np.ndarray) -> Facet:
    """Years and months are counted. A day can be ticked too."""
    days, codes = np.unique(dates, return_inverse=True)
    spelled = [f"{day // 10000:04}-{day // 100 % 100:02}-{day % 100:02}" for day in days.tolist()]
    values = [[day[:4], day[:7], day] if number else [] for day, number in zip(spelled, days, strict=True)]
    return Facet(codes, values, date_prefix, {name for own in values for name in own[:2]})


def meta_facet(snapshot: Snapshot, values: Mapping[int, tuple[str, ...]]) -> Facet:
    """`values` has those of one field, by page key. Letter case does not matter, as with categories."""
    kinds: dict[tuple[str, ...], int] = {(): 0}
    numbers = np.array([kinds.setdefault(own, len(kinds)) for own in values.values()], np.intp)
    rows = snapshot.rows_of(np.fromiter(values, np.int64, len(values)))
    codes = np.zeros(len(snapshot.keys), np.intp)
    codes[rows[rows >= 0]] = numbers[rows >= 0]
    spellings: dict[str, str] = {}
    names = [list({spellings.setdefault(folded(name), name) for name in own}) for own in kinds]
    return Facet(codes, names, lambda name: spellings.get(folded(name.strip()), name), limit=MAX_VALUES)


class LabelFacets:
    """The category and source of what each row is listed under."""

    def __init__(self, labels: RowLabels) -> None:
        self.given, self.by_model = labels.is_given & ~labels.by_model, labels.by_model
        self.confidences = np.where(labels.is_predicted, labels.confidences, np.float32(-1))
        # Both facets share their codes, so that one tally serves them.
        pairs = labels.sets * 3 + self.given + 2 * self.by_model
        used = np.flatnonzero(sizes := np.bincount(pairs))
        codes, kinds = (
            (np.cumsum(sizes > 0) - 1).astype(_code_type(len(used)))[pairs],
            [divmod(pair, 3) for pair in used.tolist()],
        )
        self._sets = [labels.names[key] for key, _ in kinds]
        respell = respeller([UNKNOWN, *(label for own in self._sets for label in own)])
        trees = [
            {name for label in own or [UNKNOWN] for name in lineage(respell(label))} for own in self._sets
        ]
        self.category = Facet(codes, [list(tree) for tree in trees], lambda name: respell(clean_label(name)))
        self.source = Facet(
            codes, [[(PREDICTED, GIVEN, BY_MODEL)[source]] if key or source else [] for key, source in kinds]
        )

    @cached_property
    def certainty(self) -> np.ndarray:
        """A given label outranks any prediction."""
        return np.where(self.given, np.float32(2), self.confidences)

    def of(self, row: int) -> tuple[str, ...]:
        return self._sets[self.category.codes[row]]
