"""Writes a table again, with the classifier's answers beside its rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from pagekin.core.errors import InputError, UsageError
from pagekin.corpora.cells import join_labels
from pagekin.corpora.formats import format_of
from pagekin.corpora.inputs import TABLE_READERS, checked_source
from pagekin.corpora.options import DEFAULT_OPTIONS, ReadOptions
from pagekin.corpora.readers import workbook
from pagekin.corpora.readers.table import Table
from pagekin.corpora.source import Source
from pagekin.corpora.streams import READ_ERRORS, explain
from pagekin.corpora.writers.output import TABLE_FORMATS, output, output_format
from pagekin.corpora.writers.tables import fill_cell, write_table

Answers = Mapping[str, tuple[Sequence[str], float]]


def write_back(source: Path, target: Path, answers: Answers, options: ReadOptions = DEFAULT_OPTIONS) -> None:
    """Write a table again with two more columns. `answers` maps `Record.place` to labels and confidence."""
    table_file, format = checked_source(source, options), output_format(target, TABLE_FORMATS)
    if not source.is_file():
        raise UsageError(f"Only a table in a file can be written back, and {source} is none.")
    try:
        with table_file.opened():
            kind = format_of(table_file)
            if kind not in TABLE_READERS:
                raise UsageError(f"{source} is no table, so it cannot be written back. Use --json instead.")
            if kind == "xlsx" and format == "xlsx":
                _extend_workbook(table_file, target, answers)
            else:
                tables = TABLE_READERS[kind](table_file)
                write_table(target, format, (row for table in tables for row in _extended(table, answers)))
    except READ_ERRORS as error:
        raise InputError(f"{source} was not written back. {explain(error)}") from None


def _extended(table: Table, answers: Answers) -> Iterator[list[Any]]:
    rows = list(table.rows)
    if not all(row.whole for row in rows):
        raise InputError("Some of its lines cannot be read and would be lost. Mend them first.")
    width = max(len(table.headings), *(len(row.cells) for row in rows), 0)

    def padded(cells: list[Any]) -> list[Any]:
        return cells + [None] * (width - len(cells))

    yield from (row.cells for row in table.above[:-1])
    if not table.problem:
        yield padded(table.above[-1].cells if table.above else table.headings) + _new_headings(table)
    elif table.above:
        yield table.above[-1].cells
    for row in rows:
        yield padded(row.cells) + _answer_cells(answers[row.place]) if row.place in answers else row.cells


def _extend_workbook(source: Source, target: Path, answers: Answers) -> None:
    """The workbook itself is changed, so that its formats, formulas and other sheets stay."""
    tables = {table.place: table for table in workbook.sheets(source)}
    with source.seekable() as file:
        book = workbook.open_workbook(file, rich_text=True)
    for sheet in book.worksheets:
        table = tables.get(workbook.sheet_place(source, sheet))
        if table is None or table.problem:
            continue
        added = {len(table.above): _new_headings(table)} if table.above else {}
        for number in range(1, sheet.max_row + 1):
            if answer := answers.get(workbook.row_place(table.place, number)):
                added[number] = _answer_cells(answer)
        first_free = sheet.max_column + 1
        for number, values in added.items():
            for column, value in enumerate(values, first_free):
                fill_cell(sheet.cell(number, column), value)
    with output(target) as file:
        book.save(file)


def _new_headings(table: Table) -> list[str]:
    taken = {heading.lower() for heading in table.headings}
    endings = chain([""], (f" {number}" for number in count(2)))
    pairs = ([f"predicted{ending}", f"confidence{ending}"] for ending in endings)
    return next(pair for pair in pairs if taken.isdisjoint(pair))


def _answer_cells(answer: tuple[Sequence[str], float]) -> list[Any]:
    return [join_labels(answer[0]), round(float(answer[1]), 4)]
