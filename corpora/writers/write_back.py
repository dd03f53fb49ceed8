"""Writes a table again, with the classifier's answers beside its rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, zip_longest
from pathlib import Path
from typing import Any

from pagekin.core.errors import InputError, UsageError
from pagekin.core.schemes import COLUMN_ENDINGS
from pagekin.corpora.cells import join_labels
from pagekin.corpora.formats import format_of
from pagekin.corpora.inputs import TABLE_READERS, checked_source
from pagekin.corpora.options import DEFAULT_OPTIONS, ReadOptions
from pagekin.corpora.readers import parquet, workbook
from pagekin.corpora.readers.table import Row, Table, typed_row_place
from pagekin.corpora.source import Source
from pagekin.corpora.streams import READ_ERRORS, explain
from pagekin.corpora.writers.output import TABLE_FORMATS, output, output_format
from pagekin.corpora.writers.tables import fill_cell, write_table

# For each `Record.place`: the labels and the confidence, of one scheme after another.
Answers = Mapping[str, Sequence[Any]]
_KINDS = {"predicted": tuple, "confidence": float}


def write_back(
    source: Path,
    target: Path,
    answers: Answers,
    options: ReadOptions = DEFAULT_OPTIONS,
    others: Sequence[str] = (),
) -> None:
    """Write a table again with two more columns, and two for each of the `others` schemes."""
    added = _KINDS | {
        scheme + COLUMN_ENDINGS[name]: kind for scheme in others for name, kind in _KINDS.items()
    }
    table_file, format = checked_source(source, options), output_format(target, TABLE_FORMATS)
    if not source.is_file():
        raise UsageError(f"Only a table in a file can be written back, and {source} is none.")
    try:
        with table_file.opened():
            kind = format_of(table_file)
            if kind not in TABLE_READERS:
                raise UsageError(f"{source} is no table, so it cannot be written back. Use --json instead.")
            if kind == "xlsx" and format == "xlsx":
                _extend_workbook(table_file, target, answers, added)
            elif format == "parquet":
                _extend_as_parquet(table_file, kind, target, answers, added)
            else:
                tables = TABLE_READERS[kind](table_file)
                write_table(
                    target, format, (row for table in tables for row in _extended(table, answers, added))
                )
    except READ_ERRORS as error:
        raise InputError(f"{source} was not written back. {explain(error)}") from None


def _extended(table: Table, answers: Answers, added: dict[str, type]) -> Iterator[list[Any]]:
    rows = _all_rows(table)
    width = max(len(table.headings), *(len(row.cells) for row in rows), 0)

    def padded(cells: list[Any]) -> list[Any]:
        return cells + [None] * (width - len(cells))

    yield from (row.cells for row in table.above[:-1])
    if not table.problem:
        headings = table.above[-1].cells if table.above else table.headings
        yield [*padded(headings), *_new_columns(table.headings, added)]
    elif table.above:
        yield table.above[-1].cells
    for row in rows:
        yield padded(row.cells) + _answer_cells(answers[row.place]) if row.place in answers else row.cells


def _extend_workbook(source: Source, target: Path, answers: Answers, added: dict[str, type]) -> None:
    """The workbook itself is changed, so that its formats, formulas and other sheets stay."""
    tables = {table.place: table for table in workbook.sheets(source)}
    with source.seekable() as file:
        book = workbook.open_workbook(file, rich_text=True)
    for sheet in book.worksheets:
        table = tables.get(workbook.sheet_place(source, sheet))
        if table is None or table.problem:
            continue
        cells = {len(table.above): [*_new_columns(table.headings, added)]} if table.above else {}
        for number in range(1, sheet.max_row + 1):
            if answer := answers.get(workbook.row_place(table.place, number)):
                cells[number] = _answer_cells(answer)
        first_free = sheet.max_column + 1
        for number, values in cells.items():
            for column, value in enumerate(values, first_free):
                fill_cell(sheet.cell(number, column), value)
    with output(target) as file:
        book.save(file)


def _extend_as_parquet(
    source: Source, kind: str, target: Path, answers: Answers, added: dict[str, type]
) -> None:
    """The columns of a Parquet file keep their types, and those of any other table become text."""
    from pagekin.corpora.writers.parquet import with_columns, write_batches, write_parquet

    unanswered = [None] * len(added)
    if kind == "parquet":
        with parquet.opened(source) as file:
            cells = (answers.get(typed_row_place(source, number), unanswered) for number in count(1))
            return write_batches(
                target, *with_columns(file, _new_columns(file.schema_arrow.names, added), cells)
            )
    tables = [(table, _all_rows(table)) for table in TABLE_READERS[kind](source) if not table.problem]
    if len(tables) != 1:
        raise InputError(f"It has {len(tables)} tables of pages, and a Parquet file holds one.")
    ((table, rows),), columns = tables, dict[str, type]()
    for number, (heading, *_) in enumerate(zip_longest(table.headings, *(row.cells for row in rows)), 1):
        columns[heading if heading and heading not in columns else f"column {number}"] = str
    filled = (
        [*row.cells, *[None] * (len(columns) - len(row.cells)), *answers.get(row.place, unanswered)]
        for row in rows
    )
    return write_parquet(target, columns | _new_columns(table.headings, added), filled)


def _all_rows(table: Table) -> list[Row]:
    rows = list(table.rows)
    if not all(row.whole for row in rows):
        raise InputError("Some of its lines cannot be read and would be lost. Mend them first.")
    return rows


def _new_columns(headings: list[str], added: dict[str, type]) -> dict[str, type]:
    """Numbered, if the table already has one of their headings."""
    taken = {heading.lower() for heading in headings}
    endings = chain([""], (f" {number}" for number in count(2)))
    choices = ({name + ending: kind for name, kind in added.items()} for ending in endings)
    return next(columns for columns in choices if taken.isdisjoint(columns))


def _answer_cells(answer: Sequence[Any]) -> list[Any]:
    return [join_labels(own) if isinstance(own, Sequence) else round(float(own), 4) for own in answer]
