"""Parquet files, through pyarrow, which is the extra `parquet`."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain, count
from typing import Any

from pagekin.core.errors import InputError
from pagekin.corpora.readers.table import Table, typed_table
from pagekin.corpora.source import Source

BATCH_ROWS = 1024
_UNNAMED_INDEX = "__index_level_"  # how pandas stores its row numbers


def require_pyarrow() -> None:
    if not find_spec("pyarrow"):
        raise InputError(
            "Parquet needs the package pyarrow. Install it with `pip install 'pagekin[parquet]'`."
        )


@contextmanager
def opened(source: Source) -> Iterator[Any]:
    require_pyarrow()
    from pyarrow.parquet import ParquetFile

    with source.seekable() as file:
        with _guarded():
            parquet = ParquetFile(file)
        yield parquet


def parquet_tables(source: Source) -> Iterator[Table]:
    with opened(source) as file:
        schema = file.schema_arrow
        stored = [n for n, name in enumerate(schema.names) if not name.startswith(_UNNAMED_INDEX)]
        # pandas writes no column for an index of evenly spaced numbers, even if it has a name.
        indexes = (schema.pandas_metadata or {}).get("index_columns", ())
        ranges = [
            own for own in indexes if isinstance(own, dict) and own["name"] not in (None, *schema.names)
        ]
        headings = [*(schema.names[n] for n in stored), *(str(own["name"]) for own in ranges)]
        numbers = [count(own["start"], own["step"]) for own in ranges]
        rows = ((*cells, *map(next, numbers)) for cells in _rows(file, stored))
        yield typed_table(source, headings, rows)


def _rows(file: Any, columns: list[int]) -> Iterator[tuple]:
    with _guarded():
        yield from chain.from_iterable(
            zip(*(batch.column(n).to_pylist(maps_as_pydicts="lossy") for n in columns), strict=True)
            for batch in file.iter_batches(BATCH_ROWS, use_threads=False)
        )


@contextmanager
def _guarded() -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"It cannot be read as Parquet ({cause}). Write it again.") from None
