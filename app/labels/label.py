"""`label`: gives, removes, renames and undoes labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pagekin.core.errors import InputError, NotFoundError, UsageError
from pagekin.core.labels import clean_label, clean_labels, is_within
from pagekin.core.page import Record, Skip
from pagekin.core.urls import loose_url
from pagekin.indexer.catalog.labels import Labelling, Origin
from pagekin.store.store import Store

_EXAMPLES = 10


@dataclass(frozen=True)
class Manner:
    add: bool = False  # keep the labels that a page has
    remove: bool = False  # take these labels away; all of them if none is named
    force: bool = False  # let a rule change labels that were given page by page
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.add and self.remove:
            raise UsageError("Give --add or --remove, not both.")

    def apply(self, old: tuple[str, ...], labels: tuple[str, ...]) -> tuple[str, ...]:
        if self.remove:
            unwanted = {name.casefold() for name in labels}
            return tuple(name for name in old if labels and name.casefold() not in unwanted)
        return tuple(dict.fromkeys(old + labels)) if self.add else labels


@dataclass
class LabelResult:
    labelled: int = 0  # pages whose labels were written
    unchanged: int = 0
    protected: int = 0  # left alone by a rule, since they were labelled page by page
    unmatched: int = 0
    unmatched_rows: list[str] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)  # ids of the first pages written
    batch: int | None = None  # for undo
    dry_run: bool = False


def label(
    store: Store,
    labels: Sequence[str],
    manner: Manner,
    pages: Sequence[str] = (),
    url_prefix: str | None = None,
    query: str | None = None,
) -> LabelResult:
    names = clean_labels(labels)
    if not names and not manner.remove:
        raise UsageError("Name a label to give, or take labels away with --remove.")
    if bool(pages) + (url_prefix is not None) + (query is not None) != 1:
        raise UsageError("Choose the pages with one of --page, --url-prefix, --query and --from.")
    missing = []
    if pages:
        found = store.catalog.pages.find(pages)
        keys, missing = [key for own in found.values() for key in own], [p for p in pages if p not in found]
        origin, rule = Origin.PAGE, pages[0] if len(pages) == 1 else f"{len(pages)} pages"
    elif not (url_prefix or query or "").strip():
        raise UsageError("The prefix or query is empty, and would choose every page.")
    elif url_prefix:
        keys, origin, rule = _under(store, url_prefix), Origin.PREFIX, f"prefix {url_prefix}"
    else:
        from pagekin.browse.search import matching_keys

        keys, origin, rule = matching_keys(store, query or "").tolist(), Origin.QUERY, f"query {query}"
    note = f"{'remove ' * manner.remove}{', '.join(names) or 'all labels'}: {rule}"
    result = write_labels(store, dict.fromkeys(keys, names), origin, note, manner)
    result.unmatched_rows = missing if keys or pages else [rule]
    result.unmatched = len(result.unmatched_rows)
    return result


def label_from(store: Store, items: Iterable[Record | Skip], manner: Manner, note: str) -> LabelResult:
    """Several rows for one page give it several labels. A row without a label changes nothing."""
    skips, rows = [], []
    for item in items:
        if isinstance(item, Skip):
            skips.append(item)
        elif item.labels:
            rows.append((item.page.id, item.page.url, item.labels, item.place))
    if not rows and not skips:
        raise InputError(f"No row of {note} has a label. Name the column with --label-column.")
    found = store.catalog.pages.find([reference for row in rows for reference in row[:2] if reference])
    wanted: dict[int, tuple[str, ...]] = {}
    unmatched = []
    for page_id, url, labels, place in rows:
        keys = found.get(page_id) or found.get(url, [])
        if not keys:
            unmatched.append(f"{place}: {url or page_id}")
        for key in keys:
            wanted[key] = tuple(dict.fromkeys(wanted.get(key, ()) + labels))
    result = write_labels(store, wanted, Origin.FILE, note, manner)
    result.unmatched, result.unmatched_rows, result.skips = len(unmatched), unmatched, skips
    return result


def write_labels(
    store: Store, wanted: Mapping[int, tuple[str, ...]], origin: Origin, note: str, manner: Manner
) -> LabelResult:
    """One batch. Pages labelled in bulk are held out together when a model is scored."""
    catalog, result, changes = store.catalog, LabelResult(dry_run=manner.dry_run), []
    with catalog.db.write():
        current, ids = catalog.labels.of(wanted), catalog.pages.ids(wanted)
        for key in ids:
            old = current.get(key, Labelling(key, (), Origin.QUERY))
            labels = manner.apply(old.labels, wanted[key])
            same = set(labels) == set(old.labels)
            if same and (old.origin <= origin or manner.remove):  # else a surer origin confirms them
                result.unchanged += 1
            elif origin.is_bulk and not old.origin.is_bulk and old.labels and not manner.force:
                result.protected += 1
            else:
                changes.append(Labelling(key, labels, origin, note if origin.is_bulk else ""))
        if changes and not manner.dry_run:
            result.batch = catalog.labels.write(changes, note)
    result.labelled, result.examples = len(changes), [ids[change.page] for change in changes[:_EXAMPLES]]
    return result


def rename(store: Store, old: str, new: str, dry_run: bool = False) -> LabelResult:
    """Renames a category and its subtree. A name that is taken merges the two."""
    catalog, old, new = store.catalog, clean_label(old), clean_label(new)
    if not new:
        raise UsageError("The new name is empty.")
    with catalog.db.write():
        names = catalog.categories.names().items()
        renamed = {key: clean_label(new + name[len(old) :]) for key, name in names if is_within(name, old)}
        if not renamed:
            raise NotFoundError(f"No category is called {old!r}. `pagekin info` lists them.")
        sets = catalog.categories.label_sets()
        touched = {key for key, labels in sets.items() if any(is_within(name, old) for name in labels)}
        pages = sum(key in touched for key in catalog.labels.sets_by_page()[1].tolist())
        batch = None if dry_run else catalog.labels.rename(renamed, f"rename {old} to {new}")
    return LabelResult(pages, batch=batch, dry_run=dry_run)


def _under(store: Store, prefix: str) -> list[int]:
    """A prefix that ends in a slash, or is only a host, covers whole path segments alone."""
    start = loose_url(prefix)
    whole = prefix.endswith("/") or "/" not in start
    keys = [
        key
        for key, url in store.catalog.pages.urls()
        if (own := loose_url(url)).startswith(start)
        and not (whole and own[len(start) :][:1] not in ("", "/", "?"))
    ]
    return keys + store.catalog.pages.without_url_under(prefix)
