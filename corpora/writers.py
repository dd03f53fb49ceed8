"""Tables and JSON Lines out. A file appears whole or not at all."""

import csv
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

import orjson

from pagekin.core.errors import InputError, UsageError
from pagekin.corpora.cells import as_text, disarm, join_labels
from pagekin.corpora.formats import format_of
from pagekin.corpora.inputs import TABLE_READERS, checked_source
from pagekin.corpora.options import DEFAULT_OPTIONS, ReadOptions
from pagekin.corpora.readers import workbook
from pagekin.corpora.readers.table import Table
from pagekin.corpora.source import Source
from pagekin.corpora.streams import READ_ERRORS, explain

Answers = Mapping[str, tuple[Sequence[str], float]]

_LONGEST_XLSX_CELL = 32767
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def write_jsonl(path: Path | None, objects: Iterable[Any]) -> None:
    """One object a line; None is standard output."""
    with _output(path) as file:
        for value in objects:
            file.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY))


def write_table(path: Path | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """xlsx or TSV by the suffix, else CSV; None is standard output.

    A list of labels or a dict in a cell is written so that the readers give it back.
    """
    _write_rows(path, chain([columns], rows))


def write_back(source: Path, target: Path, answers: Answers, options: ReadOptions = DEFAULT_OPTIONS) -> None:
    """Write a table again with two more columns. `answers` maps `Record.place` to labels and confidence."""
    table_file = checked_source(source, options)
    if not source.is_file():
        raise UsageError(f"Only a table in a file can be written back, and {source} is none.")
    try:
        with table_file.opened():
            kind = format_of(table_file)
            if kind not in TABLE_READERS:
                raise UsageError(f"{source} is no table, so it cannot be written back. Use --json instead.")
            if kind == "xlsx" and target.suffix.lower() == ".xlsx":
                _extend_workbook(table_file, target, answers)
            else:
                tables = TABLE_READERS[kind](table_file)
                _write_rows(target, chain.from_iterable(_extended(table, answers) for table in tables))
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
                _fill(sheet.cell(number, column), value)
    with _output(target) as file:
        book.save(file)


def _new_headings(table: Table) -> list[str]:
    taken = {heading.lower() for heading in table.headings}
    endings = chain([""], (f" {number}" for number in count(2)))
    pairs = ([f"predicted{ending}", f"confidence{ending}"] for ending in endings)
    return next(pair for pair in pairs if taken.isdisjoint(pair))


def _answer_cells(answer: tuple[Sequence[str], float]) -> list[Any]:
    return [join_labels(answer[0]), round(float(answer[1]), 4)]


def _write_rows(path: Path | None, rows: Iterable[Sequence[Any]]) -> None:
    suffix = path.suffix.lower() if path else ""
    with _output(path) as file:
        if suffix == ".xlsx":
            _write_workbook(file, rows)
        else:
            _write_delimited(file, rows, "\t" if suffix in (".tsv", ".tab") else ",")


def _write_delimited(file: IO[bytes], rows: Iterable[Sequence[Any]], delimiter: str) -> None:
    on_screen = file.isatty()
    line = io.StringIO()
    writer = csv.writer(line, delimiter=delimiter)
    if not on_screen:
        line.write("\ufeff")  # without it Excel reads the local code page
    for row in rows:
        cells = [as_text(value) if isinstance(value, float) else disarm(_cell_text(value)) for value in row]
        writer.writerow([_CONTROL.sub(" ", cell) for cell in cells] if on_screen else cells)
        file.write(line.getvalue().encode(errors="replace"))
        line.seek(0)
        line.truncate()


def _write_workbook(file: IO[bytes], rows: Iterable[Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("pages")
    try:
        for number, row in enumerate(rows, 1):
            if number > workbook.MOST_ROWS:
                raise UsageError(f"A sheet holds at most {workbook.MOST_ROWS:,} rows. Write a .csv file.")
            sheet.append([_fill(WriteOnlyCell(sheet), value) for value in row])
    except BaseException:
        sheet.close()
        raise
    book.save(file)


def _fill(cell: Any, value: Any) -> Any:
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):  # Excel rounds longer
        cell.value = value
    elif text := workbook.escape(_cell_text(value)):
        if len(text) > _LONGEST_XLSX_CELL:
            raise UsageError(
                f"A cell holds at most {_LONGEST_XLSX_CELL:,} characters, and {text[:20]!r}... has more. "
                "Write a .csv or .jsonl file."
            )
        cell.value = text
        cell.data_type = "s"  # never a formula
        cell.quotePrefix = disarm(text) != text  # nor once it is edited
    return cell


def _cell_text(value: Any) -> str:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return join_labels(value)
    if isinstance(value, dict | list | tuple):
        return orjson.dumps(value).decode() if value else ""
    return as_text(value)


@contextmanager
def _output(path: Path | None) -> Iterator[IO[bytes]]:
    if path is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        real = path.resolve()
        temporary = real.with_name(f".pagekin-{secrets.token_hex(6)}.tmp")
        try:
            with temporary.open("xb") as file:
                if real.exists():
                    shutil.copymode(real, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        if not error.strerror or isinstance(error, BrokenPipeError):
            raise
        raise UsageError(
            f"{path} cannot be written: {error.strerror}. Check its folder, and close it if it is open."
        ) from None
