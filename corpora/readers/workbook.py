"""Excel workbooks: each visible sheet is a table."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import IO, Any

from pagekin.core import limits
from pagekin.core.errors import InputError, PagekinError
from pagekin.corpora.readers.archive import open_zip
from pagekin.corpora.readers.table import Row, Table, table_of
from pagekin.corpora.source import Source
from pagekin.corpora.streams import too_large

MOST_ROWS = 1 << 20  # Excel's own limit
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005F|FFF[EF])_")  # how xlsx spells what XML cannot hold
_TO_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def sheets(source: Source) -> Iterator[Table]:
    with source.seekable() as file:
        # openpyxl gives either formulas or their saved values. The second reading waits for a formula.
        saved = cache(lambda: open_workbook(file, read_only=True, data_only=True))
        for sheet in open_workbook(file, read_only=True).worksheets:
            if sheet.sheet_state == "visible":
                place = sheet_place(source, sheet)
                table = table_of(place, _rows(sheet, saved, place), source.options)
                table.is_sheet = True
                yield table


def open_workbook(file: IO[bytes], **how: bool) -> Any:
    import openpyxl

    file.seek(0)
    if file.read(2) != b"PK":
        raise InputError("It is no xlsx workbook, or it has a password. Save it as .xlsx without one.")
    if sum(entry.file_size for entry in open_zip(file).infolist()) > limits.WORKBOOK_BYTES:
        raise too_large("The unpacked workbook", limits.WORKBOOK_BYTES)
    with _guarded():
        book = openpyxl.load_workbook(file, **how)
    if not book.worksheets:
        raise InputError(
            "None of its sheets can be read, as happens with a Strict Open XML Spreadsheet. "
            "Save it as an ordinary Excel Workbook (.xlsx) or as CSV."
        )
    return book


def sheet_place(source: Source, sheet: Any) -> str:
    return f"{source.place} sheet {sheet.title!r}"


def row_place(sheet_place: str, number: int) -> str:
    return f"{sheet_place} row {number}"


def _rows(sheet: Any, saved: Callable[[], Any], place: str) -> Iterator[Row]:
    saved_rows = None
    for number, cells in enumerate(_cells(sheet), 1):
        formulas = [column for column, cell in enumerate(cells) if cell.data_type == "f"]
        if formulas and saved_rows is None:
            saved_rows = islice(_cells(saved()[sheet.title]), number - 1, None)
        cells = next(saved_rows) if saved_rows else cells
        values = [_unescape(cell.value) if isinstance(cell.value, str) else cell.value for cell in cells]
        # A formula that gave "" has no value either, but it is marked as text.
        unsaved = tuple(n for n in formulas if values[n] is None and cells[n].data_type == "n")
        yield Row(row_place(place, number), values, unsaved=unsaved)


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs write wrong ones
    rows = sheet.iter_rows()
    for _ in range(MOST_ROWS):
        with _guarded():
            cells = next(rows, None)
        if cells is None:
            return
        yield cells


@contextmanager
def _guarded() -> Iterator[None]:
    """openpyxl warns of every feature that it drops, and meets a damaged file with any kind of error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except PagekinError:
        raise
    except Exception as error:
        raise InputError(f"The workbook is damaged ({error}). Open it and save it again as .xlsx.") from None


def escape(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
