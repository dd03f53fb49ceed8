"""Keeps the rows of one import from overwriting each other."""

from collections.abc import Iterable, Iterator

from pagekin.core.page import Record, Skip


def without_clashes(items: Iterable[Record | Skip]) -> Iterator[Record | Skip]:
    """Refuses a row that has the id of an earlier row, but another text or other labels."""
    contents: dict[int, int] = {}  # hashes only, so that millions of rows fit in memory
    labels: dict[int, int] = {}

    def clash(row: Record) -> str:
        page, key = row.page, hash(row.page.id)
        content, own = (
            hash((page.url, page.title, page.text, row.html)),
            [(name, frozenset(own.labels)) for name, own in row.labels_by_scheme.items()],
        )
        if not row.only_amends and contents.setdefault(key, content) != content:
            return (
                f"An earlier row gave the id {page.id!r} to another page. "
                "Give --ignore-ids to keep both, or --replace to keep this one."
            )
        if any(labels.setdefault(hash((key, name)), hash(names)) != hash(names) for name, names in own):
            return (
                "An earlier row gave the same page other labels. "
                "Put all its labels in one row, or give --replace to keep these."
            )
        return ""

    for item in items:
        reason = clash(item) if isinstance(item, Record) and item.is_row else ""
        yield Skip(item.place, reason) if reason else item
