"""A pandas data frame is a table. pandas is imported only by the caller who made the frame."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pagekin.corpora.columns import CONTENT, table_columns
from pagekin.corpora.options import DEFAULT_OPTIONS
from pagekin.corpora.readers.table import Table, typed_table
from pagekin.corpora.source import Source


def is_frame(value: Any) -> bool:
    """One column counts too if its name says that it holds texts. Otherwise its strings are paths."""
    if not (pandas := sys.modules.get("pandas")):
        return False
    if isinstance(value, pandas.Series):
        return not CONTENT.isdisjoint(table_columns([str(value.name)], DEFAULT_OPTIONS).fields)
    return isinstance(value, pandas.DataFrame)


def without_na(page: Mapping[str, Any]) -> Mapping[str, Any]:
    """A frame's row as a dict may hold `pandas.NA`, which raises when it is compared."""
    if not (pandas := sys.modules.get("pandas")):
        return page
    return {key: None if value is pandas.NA else value for key, value in page.items()}


def frame_table(frame: Any, source: Source) -> Table:
    """An index that has a name is one more column."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*frame.items(), *((name, frame.index.get_level_values(name)) for name in dict.fromkeys(named))]
    # Column by column, since a row of mixed types would turn its whole numbers into floats.
    rows = zip(*(_cells(values) for _, values in columns), strict=True)
    return typed_table(source, [str(name) for name, _ in columns], rows)


def _cells(values: Any) -> Iterator[Any]:
    pandas = sys.modules["pandas"]

    def plain(value: Any) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, np.datetime64):
            value = pandas.Timestamp(value)
        elif isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple | set | frozenset):
            return list(map(plain, value))
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return None if pandas.isna(value) is True else value

    return map(plain, values)
