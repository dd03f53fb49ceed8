"""CSV, TSV and xlsx out. A list of labels or a dict in a cell is written so that the readers give it back."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import orjson

from pagekin.core.errors import UsageError
from pagekin.corpora.cells import as_text, disarm, join_labels
from pagekin.corpora.readers import workbook
from pagekin.corpora.writers.output import output

_LONGEST_XLSX_CELL = 32767
_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def write_table(path: Path | None, format: str, rows: Iterable[Sequence[Any]]) -> None:
    """The first row is the headings. None is standard output."""
    with output(path) as file:
        if format == "xlsx":
            _write_workbook(file, rows)
        else:
            _write_delimited(file, rows, "\t" if format == "tsv" else ",", not path and file.isatty())


def _write_delimited(file: IO[bytes], rows: Iterable[Sequence[Any]], delimiter: str, on_screen: bool) -> None:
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
            sheet.append([fill_cell(WriteOnlyCell(sheet), value) for value in row])
    except BaseException:
        sheet.close()
        raise
    book.save(file)


def fill_cell(cell: Any, value: Any) -> Any:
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
