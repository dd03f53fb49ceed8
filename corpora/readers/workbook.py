"""Excel workbooks: each visible sheet is a table."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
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
        for sheet in open_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs write wrong ones
                place = sheet_place(source, sheet)
                table = table_of(place, _rows(sheet, place), source.options)
                table.is_sheet = True
                yield table


def open_workbook(file: IO[bytes], **how: bool) -> Any:
    import openpyxl

    if file.read(2) != b"PK":
        raise InputError("It is no xlsx workbook, or it has a password. Save it as .xlsx without one.")
    if sum(entry.file_size for entry in open_zip(file).infolist()) > limits.WORKBOOK_BYTES:
        raise too_large("The unpacked workbook", limits.WORKBOOK_BYTES)
    with _guarded():
        return openpyxl.load_workbook(file, **how)


def sheet_place(source: Source, sheet: Any) -> str:
    return f"{source.place} sheet {sheet.title!r}"


def row_place(sheet_place: str, number: int) -> str:
    return f"{sheet_place} row {number}"


def _rows(sheet: Any, place: str) -> Iterator[Row]:
    rows = sheet.iter_rows(values_only=True)
    for number in range(1, MOST_ROWS + 1):
        with _guarded():
            cells = next(rows, None)
        if cells is None:
            return
        yield Row(
            row_place(place, number), [_unescape(cell) if isinstance(cell, str) else cell for cell in cells]
        )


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
