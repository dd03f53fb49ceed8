"""Finds labels that are several run together, such as `体育#财经` beside `体育` and `财经`."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from pagekin.core.page import Record, Skip

_SEPARATOR = re.compile(r"\s*([^\w\s/.'-]+)\s*|(\s+)")  # those left out are common inside names
_ROWS_AHEAD = 1000


def without_joined_labels(items: Iterator[Record | Skip]) -> Iterator[Record | Skip]:
    """Refuses the rows that have such a label. If its parts come much later, it is only reported."""
    known: set[str] = set()
    passed: dict[str, str] = {}  # each label that was let through, and where it first stood
    ahead: deque[Record | Skip] = deque()

    def read_ahead(count: int) -> bool:
        for item in islice(items, count):
            known.update(map(str.casefold, item.labels if isinstance(item, Record) else ()))
            ahead.append(item)
        return bool(ahead)

    while ahead or read_ahead(1):
        item = ahead.popleft()
        label = item.unlisted_label if isinstance(item, Record) else ""
        if label and label not in passed:
            if _SEPARATOR.search(label):
                read_ahead(_ROWS_AHEAD - len(ahead))
            if advice := _advice(label, known):
                item = Skip(item.place, f"Its label {advice}")
            else:
                passed[label] = item.place
        yield item
    for label, place in passed.items():
        if advice := _advice(label, known):
            yield Skip(place, f"It was read, but its label {advice}")


def _advice(label: str, known: set[str]) -> str:
    for separator in dict.fromkeys(sign or " " for sign, _ in _SEPARATOR.findall(label)):
        if all(part.strip().casefold() in known for part in label.split(separator)):
            return (
                f'{label!r} joins labels that other rows have. Give --label-separator "{separator}" '
                'to split it, or --label-separator ";" if it is one label.'
            )
    return ""
