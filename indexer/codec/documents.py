"""Whoosh's per-document reader: deletions, field lengths, columns and stored fields."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from whoosh import columns
from whoosh.codec import base


@dataclass(eq=False)
class ArrayDocuments(base.PerDocumentReader):
    size: int
    stored: Callable[[int], dict[str, Any]]
    deleted: frozenset[int] = frozenset()
    lengths: Mapping[str, np.ndarray] = field(default_factory=dict)
    numbers: Mapping[str, np.ndarray] = field(default_factory=dict)  # the columns

    def doc_count(self) -> int:
        return self.size - len(self.deleted)

    def doc_count_all(self) -> int:
        return self.size

    def has_deletions(self) -> bool:
        return bool(self.deleted)

    def is_deleted(self, docnum: int) -> bool:
        return docnum in self.deleted

    def deleted_docs(self) -> Iterable[int]:
        return self.deleted

    def stored_fields(self, docnum: int) -> dict[str, Any]:
        return self.stored(docnum)

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        return (int(self.lengths[fieldname][docnum]) if fieldname in self.lengths else 0) or default

    def field_length(self, fieldname: str) -> int:
        return int(np.sum(self.lengths.get(fieldname, 0)))

    def min_field_length(self, fieldname: str) -> int:
        return int(np.min(self.lengths.get(fieldname, 0)))

    def max_field_length(self, fieldname: str) -> int:
        return int(np.max(self.lengths.get(fieldname, 0)))

    def supports_columns(self) -> bool:
        return True

    def has_column(self, fieldname: str) -> bool:
        return fieldname in self.numbers

    def list_columns(self) -> list[str]:
        return list(self.numbers)

    def column_reader(self, fieldname: str, column: Any) -> "_Column":
        return _Column(self.numbers[fieldname])


class _Column(columns.ColumnReader):
    def __init__(self, values: np.ndarray) -> None:
        self._values, self._doccount, self._sign = values, len(values), 1

    def __getitem__(self, docnum: int) -> int:
        return int(self._values[docnum])

    def sort_key(self, docnum: int) -> int:
        return self._sign * self[docnum]

    def set_reverse(self) -> None:
        self._sign = -1
