"""Parquet out, a part at a time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from pagekin.corpora.cells import as_text
from pagekin.corpora.readers.parquet import BATCH_ROWS
from pagekin.corpora.writers.output import output

# By the Python type of a column's values. Any other is written as text, and a dict as JSON.
TYPES = {tuple: pa.list_(pa.string()), float: pa.float64(), bool: pa.bool_()}


def write_parquet(path: Path | None, columns: Mapping[str, type], rows: Iterable[Sequence[Any]]) -> None:
    schema, rest = (
        pa.schema({name: TYPES.get(kind, pa.string()) for name, kind in columns.items()}),
        iter(rows),
    )

    def batch(some: list[Sequence[Any]]) -> pa.RecordBatch:
        values = zip(columns.values(), zip(*some, strict=True), strict=True)
        return pa.record_batch([own if kind in TYPES else [*map(_text, own)] for kind, own in values], schema)

    write_batches(path, schema, map(batch, iter(lambda: list(islice(rest, BATCH_ROWS)), [])))


def write_batches(path: Path | None, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with output(path) as file, ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def with_columns(
    file: Any, columns: Mapping[str, type], rows: Iterable[Sequence[Any]]
) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    """What a Parquet file holds, with its own types, and these columns after it."""
    schema, rest = file.schema_arrow, iter(rows)
    for name, kind in columns.items():
        schema = schema.append(pa.field(name, TYPES[kind]))
    batches = (
        pa.record_batch([*batch.columns, *zip(*islice(rest, len(batch)), strict=True)], schema)
        for batch in file.iter_batches(4 * BATCH_ROWS)
    )
    return schema, batches


def _text(value: Any) -> str | None:
    if isinstance(value, dict):
        return orjson.dumps(value).decode() if value else None
    return None if value is None else as_text(value).encode(errors="replace").decode()
