"""`label`: gives labels to pages and takes them away."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pagekin.core.errors import InputError, UsageError
from pagekin.core.labels import check_labels, clean_labels, folded, refusal_of
from pagekin.core.page import Record, RecordLabels, Skip
from pagekin.indexer.catalog.labels import Edit, Labelling, Origin
from pagekin.labels.importing import sort_imports
from pagekin.labels.rules import matching
from pagekin.store.store import Store

_EXAMPLES = 10

Row = tuple[str, str, RecordLabels, str]  # a page's id and URL, its labels, and where they stand


@dataclass
class LabelResult:
    labelled: int = 0  # pages whose labels were written
    unchanged: int = 0
    protected: int = 0  # left alone, since they were labelled page by page, or after the export was made
    unmatched: int = 0
    unmatched_rows: list[str] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)  # ids of the first pages written
    batch: int | None = None  # for undo
    rule: int | None = None  # the number of the rule that was saved
    dry_run: bool = False


def chosen_edit(add: bool, remove: bool, none: bool) -> Edit:
    if add + remove + none > 1:
        raise UsageError("Give only one of --add, --remove and --none.")
    return Edit.ADD if add else Edit.REMOVE if remove else Edit.NONE if none else Edit.REPLACE


def label(
    store: Store,
    labels: Sequence[str],
    edit: Edit,
    pages: Sequence[str] = (),
    url_prefix: str | None = None,
    query: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    keep: bool = False,
    found_by: str | None = None,
) -> LabelResult:
    """`found_by` is the search that the `pages` were picked from."""
    names = clean_labels(labels)
    if names and edit is Edit.NONE:
        raise UsageError("--none says that the pages belong in no category, so it takes no label.")
    if not names and edit in (Edit.REPLACE, Edit.ADD):
        raise UsageError("Name a label to give, or give --none or --remove.")
    if edit is not Edit.REMOVE:
        check_labels(names)
    if bool(pages) + (url_prefix is not None) + (query is not None) != 1:
        raise UsageError("Choose the pages with one of --page, --url-prefix, --query and --from.")
    if keep and (pages or edit is Edit.REMOVE):
        raise UsageError("--keep saves a --url-prefix or a --query that gives labels.")
    missing = []
    if pages:
        found = store.catalog.pages.find(pages)
        keys, missing = [key for own in found.values() for key in own], [p for p in pages if p not in found]
        origin, rule = Origin.PAGE, pages[0] if len(pages) == 1 else f"{len(pages)} pages"
        if found_by is not None:
            origin, rule = Origin.QUERY, f"{len(pages)} results of the search {found_by}"
    elif not (url_prefix or query or "").strip():
        raise UsageError("The prefix or query is empty, and would choose every page.")
    else:
        keys = matching(store, url_prefix, query)
        origin, rule = (
            (Origin.PREFIX, f"prefix {url_prefix}") if url_prefix else (Origin.QUERY, f"query {query}")
        )
    what = "none of these" if edit is Edit.NONE else ", ".join(names) or "all labels"
    note = f"{'remove ' * (edit is Edit.REMOVE)}{what}: {rule}"
    edit = Edit.REPLACE if edit is Edit.REMOVE and not names else edit
    wanted = [
        Labelling(key, names, origin, note if origin.is_bulk else "", edit) for key in dict.fromkeys(keys)
    ]
    with store.catalog.db.write():
        result = write_labels(store, wanted, note, force, dry_run)
        if keep and not dry_run:
            result.rule = result.batch = result.batch or store.catalog.labels.write([], note)
            store.catalog.rules.keep(
                result.batch, url_prefix or query or "", Labelling(0, names, origin, edit=edit)
            )
    result.unmatched_rows = missing if keys or pages or keep else [rule]
    result.unmatched = len(result.unmatched_rows)
    return result


def label_from(
    store: Store, items: Iterable[Record | Skip], edit: Edit, note: str, force: bool, dry_run: bool
) -> LabelResult:
    """Several rows for one page give it several labels. A row without a label changes nothing."""
    skips: list[Skip] = []
    rows: dict[str, list[Row]] = {}
    for item in items:
        if isinstance(item, Skip):
            skips.append(item)
            continue
        for scheme, own in (
            {"": RecordLabels(none=True)} if edit is Edit.NONE else item.labels_by_scheme
        ).items():
            rows.setdefault(scheme or store.scheme, []).append((item.page.id, item.page.url, own, item.place))
    if not rows and not skips:
        raise InputError(f"No row of {note} has a label. Name the column with --label-column.")
    total = LabelResult(skips=skips, dry_run=dry_run)
    for scheme in sorted(rows, key=store.scheme.__eq__):  # the command's own batch is the one reported
        result = _label_rows(store.in_scheme(scheme, create=True), rows[scheme], edit, note, force, dry_run)
        for name in ("labelled", "unchanged", "protected", "skips"):
            setattr(total, name, getattr(total, name) + getattr(result, name))
        total.unmatched_rows = list(dict.fromkeys(total.unmatched_rows + result.unmatched_rows))
        total.examples, total.batch = result.examples or total.examples, result.batch or total.batch
    total.unmatched = len(total.unmatched_rows)
    return total


def _label_rows(
    store: Store, rows: list[Row], edit: Edit, note: str, force: bool, dry_run: bool
) -> LabelResult:
    skips = []
    catalog = store.catalog
    found = catalog.pages.find([reference for row in rows for reference in row[:2] if reference])
    wanted: dict[int, tuple[str, ...]] = {}
    exported: dict[int, RecordLabels] = {}  # the rows of an export that nobody has edited
    unmatched = []
    for page_id, url, own, place in rows:
        if not (keys := found.get(page_id) or found.get(url)):
            unmatched.append(f"{place}: {url or page_id}")
        elif own.exported_origin and edit is Edit.REPLACE:
            exported[keys[0]] = own
        elif edit is not Edit.REMOVE and (reason := refusal_of(own.labels)):
            skips.append(Skip(place, reason))
        elif own.labels or edit is not Edit.REMOVE:
            wanted |= {key: Edit.ADD.applied(wanted.get(key, ()), own.labels) for key in keys}
    edited = [Labelling(key, own, Origin.FILE, "", edit if own else Edit.NONE) for key, own in wanted.items()]
    exported = {key: own for key, own in exported.items() if key not in wanted}
    result = write_labels(store, edited, note, force, dry_run, exported)
    result.unmatched_rows = unmatched
    result.skips += skips
    return result


def write_labels(
    store: Store,
    wanted: Sequence[Labelling],
    note: str,
    force: bool = False,
    dry_run: bool = False,
    imports: Mapping[int, RecordLabels] | None = None,
) -> LabelResult:
    """One batch. `force` lets a rule or an import change what a person decided page by page."""
    catalog, result, imports = store.catalog, LabelResult(dry_run=dry_run), imports or {}
    with catalog.db.write():
        changes, protected, refused = sort_imports(catalog, imports, force)
        result.protected, confirmed = len(protected), []
        ids = catalog.pages.ids([*(new.page for new in wanted), *imports])
        current = catalog.labels.of(ids)
        for new in (new for new in wanted if new.page in ids):
            old = current.get(new.page, Labelling(new.page, (), Origin.QUERY))
            if same := _changes_nothing(new, old):
                if not new.is_decided or new.edit is Edit.REMOVE:
                    continue
                confirmed += [new.page] * (new.origin is Origin.PAGE)
            if same and old.origin <= new.origin:  # else a surer origin takes the labels over
                continue
            if new.origin.is_bulk and not old.origin.is_bulk and old.is_decided and not force:
                result.protected += 1
            else:
                changes.append(new)
        if not dry_run:
            result.batch = catalog.labels.write(changes, note) if changes else None
            catalog.labels.confirm(confirmed)
    result.labelled, result.examples = len(changes), [ids[change.page] for change in changes[:_EXAMPLES]]
    result.unchanged = len(ids) - len(changes) - result.protected - len(refused)
    result.skips = [Skip(ids[page], reason) for page, reason in refused.items()]
    return result


def _changes_nothing(new: Labelling, old: Labelling) -> bool:
    before = tuple(map(folded, old.labels))
    after = new.edit.applied(before, tuple(map(folded, new.labels)))
    return set(after) == set(before) and (new.edit is Edit.REMOVE or new.none == old.none)
