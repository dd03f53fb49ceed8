"""`suggest`: groups of unlabelled pages, to be named into categories."""

import base64
import zlib
from dataclasses import dataclass

import numpy as np
import xxhash

from pagekin.core.errors import ChangedError, NotFoundError, UsageError
from pagekin.core.labels import check_labels, clean_labels
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.catalog.labels import Labelling, Origin
from pagekin.indexer.index.snapshot import Snapshot
from pagekin.indexer.index.unstemming import commonest_word
from pagekin.labels.label import LabelResult, write_labels
from pagekin.labels.labelled import Labelled
from pagekin.store.store import Store

MOST_GROUPS = 100
_SAMPLE_PAGES = 8000  # the groups are found in a sample; every page then joins the nearest
_BLOCK_PAGES, _BLOCK_TERMS = 20_000, 5_000_000  # what is held in memory at once
_TERMS, _TYPICAL = 10, 4
_SETTING = "suggested_groups"


@dataclass
class TypicalPage:
    id: str
    title: str


@dataclass
class Group:
    group: int  # from 1, largest first
    pages: int
    terms: list[str]
    typical: list[TypicalPage]
    stamp: str  # differs whenever the group's pages do
    labels: tuple[str, ...] = ()  # that most of its pages have been given since


def suggest(store: Store, wanted: int | None = None) -> list[Group]:
    """The groups are kept with their pages, so that naming one labels the pages that were shown."""
    from pagekin.classifier.teaching.topics import TopicCentroids
    from pagekin.indexer.index.counts import snapshot_counts, spell

    if wanted is not None and not 1 <= wanted <= MOST_GROUPS:
        raise UsageError(f"The number of groups must be from 1 to {MOST_GROUPS}.")
    snapshot = store.snapshot()
    rows = Labelled.of(store, snapshot).other_rows()
    if not len(rows):
        return _keep(store, [], [])
    sample = _sample(snapshot, rows)
    wanted = wanted or int(np.clip(round(np.sqrt(len(sample) / 2)), 2, 16))
    clusters = TopicCentroids.fit(snapshot_counts(snapshot, sample), wanted)
    if clusters is None:
        return _keep(store, [], [])
    assigned = [clusters.assign(snapshot_counts(snapshot, block)) for block in _blocks(snapshot, rows)]
    numbers, cosines = map(np.concatenate, zip(*assigned, strict=True))
    sizes, lexicon = np.bincount(numbers[numbers >= 0]), spell(snapshot, clusters.keys)
    groups: list[Group] = []
    members = []
    for cluster in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        own = rows[numbers == cluster][np.argsort(-cosines[numbers == cluster], kind="stable")]
        terms = [lexicon.term(term) for term in clusters.telling_terms(cluster, 3 * _TERMS).tolist()]
        terms = [commonest_word(snapshot, term) for term in sorted(terms, key=_says_little)[:_TERMS]]
        members.append(_pack(snapshot.keys[own]))
        stamp = xxhash.xxh3_64_hexdigest(members[-1].encode())
        groups.append(Group(len(groups) + 1, len(own), terms, _typical(store, snapshot, own), stamp))
    return _keep(store, groups, members)


def last_groups(store: Store) -> list[tuple[Group, int]]:
    """The groups last suggested, each with how many of its pages have no label yet."""
    with store.catalog.db.read():
        catalog = store.catalog
        kept = catalog.scheme.get(_SETTING) or []
        live, decided, sets = catalog.pages.keys(), catalog.labels.decided(), catalog.categories.label_sets()
    found = []
    for group, members in kept:
        own = np.intersect1d(_unpack(members), live, assume_unique=True)
        given = np.bincount(decided.label_sets[np.isin(decided.pages, own)], minlength=1)
        labels = sets[int(given.argmax())] if 2 * given.max() > len(own) else ()
        typical = [TypicalPage(**page) for page in group["typical"]]
        found.append((Group(**group | {"typical": typical, "labels": labels}), len(own) - int(given.sum())))
    return found


def name_group(store: Store, number: int, label: str, stamp: str | None, dry_run: bool) -> LabelResult:
    names, kept = clean_labels([label]), store.catalog.scheme.get(_SETTING) or []
    if not names:
        raise UsageError("The group's name is empty.")
    check_labels(names)
    if not 1 <= number <= len(kept):
        raise NotFoundError(f"There is no group {number}. `pagekin suggest` makes and lists the groups.")
    group, members = kept[number - 1]
    if stamp not in (None, group["stamp"]):
        raise ChangedError("The groups have changed since they were shown. Look at them again.")
    note = f"{names[0]}: group {number} ({' '.join(group['terms'][:3])})"
    wanted = [Labelling(key, names, Origin.QUERY, note) for key in _unpack(members).tolist()]
    return write_labels(store, wanted, note, dry_run=dry_run)


def _sample(snapshot: Snapshot, rows: np.ndarray) -> np.ndarray:
    """One page a story, so that a much-copied page does not make a group."""
    drawn = np.random.default_rng(0).permutation(_one_a_story(snapshot, rows))[:_SAMPLE_PAGES]
    return np.sort(_blocks(snapshot, drawn)[0])


def _blocks(snapshot: Snapshot, rows: np.ndarray) -> list[np.ndarray]:
    lengths = snapshot.column("lengths", rows)[:, Field.TEXT].astype(np.int64)
    costs = np.clip(lengths, _BLOCK_TERMS // _BLOCK_PAGES, _BLOCK_TERMS // 100)
    return np.split(rows, np.flatnonzero(np.diff(costs.cumsum() // _BLOCK_TERMS)) + 1)


def _one_a_story(snapshot: Snapshot, rows: np.ndarray) -> np.ndarray:
    return rows[np.sort(np.unique(snapshot.column("stories", rows), return_index=True)[1])]


def _says_little(term: str) -> bool:
    return len(term) == 1 or term[0].isdigit()


def _typical(store: Store, snapshot: Snapshot, best_first: np.ndarray) -> list[TypicalPage]:
    keys = snapshot.keys[_one_a_story(snapshot, best_first)[: 3 * _TYPICAL]].tolist()
    pages = store.catalog.pages.get(keys)
    by_title: dict[str, TypicalPage] = {}
    for page in (pages[key] for key in keys if key in pages):
        by_title.setdefault(page.heading, TypicalPage(page.id, page.heading))
    return list(by_title.values())[:_TYPICAL]


def _keep(store: Store, groups: list[Group], members: list[str]) -> list[Group]:
    kept = list(zip(groups, members, strict=True))
    with store.catalog.db.write():
        store.catalog.scheme.set(_SETTING, kept)
    return groups


def _pack(keys: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(np.diff(np.sort(keys), prepend=0).astype("<i8").tobytes())).decode()


def _unpack(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i8").cumsum()
