"""CSV and TSV, with whichever delimiter the file uses."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from pagekin.core import limits
from pagekin.corpora.cells import restore
from pagekin.corpora.columns import count_headings, named_columns
from pagekin.corpora.readers import lines
from pagekin.corpora.readers.table import SAMPLE_ROWS, Row, Table, heading_row, table_of
from pagekin.corpora.source import Source, long_line, numbered_lines

DELIMITERS = ",\t;|"
_DECLARED = re.compile(r'"?sep=([^\r\n"])"?[\r\n]')  # a first line that Excel reads and writes
_BAD_QUOTES = 'Its quotes do not pair up. Put the cell in quotes, and write a quote inside it as "".'


def csv_tables(source: Source) -> list[Table]:
    return _tables(source, DELIMITERS)


def tsv_tables(source: Source) -> list[Table]:
    return _tables(source, "\t,;|")


def _tables(source: Source, delimiters: str) -> list[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    opening, options = source.opening, source.options
    declared = _DECLARED.match(opening)
    samples = {
        delimiter: _sample(opening, delimiter) for delimiter in (declared[1] if declared else delimiters)
    }

    def fit(delimiter: str) -> tuple[int, bool]:
        rows = samples[delimiter]
        at = heading_row(rows, options)
        widths = [len(cells) for cells in rows if cells]
        # A column that was split by mistake is not split in every row.
        regular = bool(widths) and min(widths) > 1
        if at is None:
            return 0, regular
        return count_headings(rows[at], options), len(rows[at]) > 1

    delimiter = max(samples, key=fit)
    if not fit(delimiter)[0] and not named_columns(options) and delimiter == "\t":
        if not options.require_text:
            return lines.reference_tables(source)
        if lines.label_side(lines.first_lines(source)) is not None:
            return lines.labelled_tables(source)
    # A table typed as `a, "b, c"` has the space in its first line too.
    padded = delimiter != "\t" and f"{delimiter} " in opening.partition("\n")[0]
    rows = _Rows(source, delimiter, padded)
    return [table_of(source.place, islice(rows, bool(declared), None), options)]


def _sample(opening: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(opening, newline=""), delimiter=delimiter)
        rows.extend([cell.strip() for cell in cells] for cells in islice(reader, SAMPLE_ROWS))
    return rows


class _Rows:
    """The csv module's rows, but a stray quote costs its own line and not those that it swallows."""

    def __init__(self, source: Source, delimiter: str, padded: bool) -> None:
        self._place = source.place
        self._delimiter = delimiter
        self._padded = padded
        self._unread = numbered_lines(source.text())
        self._taken: list[tuple[int, str | None]] = []  # the lines of the row being read
        self._taken_size = 0
        self._given_back: deque[tuple[int, str | None]] = deque()
        self._width = 0  # of the last row
        self._has_long_cells = False  # a quoted cell of several lines was read, so the file does quote
        self._lines_read = 0
        self._lines_read_again = 0

    def __iter__(self) -> Iterator[Row]:
        while True:
            lines = iter(self._take, "")
            try:
                for cells in csv.reader(
                    lines, delimiter=self._delimiter, strict=True, skipinitialspace=self._padded
                ):
                    if self._delimiter == "\t" and self._swallowed_rows(len(cells)):
                        raise csv.Error
                    self._width = len(cells) or self._width
                    yield Row(f"{self._place} line {self._taken[0][0]}", [restore(cell) for cell in cells])
                    self._taken, self._taken_size = [], 0
                return
            except csv.Error:
                yield self._broken_row()
                self._taken, self._taken_size = [], 0

    def _take(self) -> str:
        number, line = self._given_back.popleft() if self._given_back else next(self._unread, (0, ""))
        if line == "":
            return line
        self._lines_read = max(self._lines_read, number)
        self._taken.append((number, line))
        self._taken_size += len(line or "")
        if line is None or self._taken_size > limits.RECORD_BYTES:
            raise csv.Error
        return line

    def _swallowed_rows(self, width: int) -> bool:
        """Whether the lines between two quotes are rows of their own, as in a TSV that quotes nothing."""
        if len(self._taken) == 1 or self._has_long_cells:
            return False
        lines = [line for _, line in self._taken if line and line.strip()]
        widths = [0 if line[0].isspace() else line.count("\t") + 1 for line in lines]
        width = self._width if self._width > 1 else max(width, 2, min(widths))
        self._has_long_cells = widths[0] != width or widths.count(width) <= max(1, len(widths) // 2)
        return not self._has_long_cells

    def _broken_row(self) -> Row:
        (number, line), *swallowed = self._taken
        place = f"{self._place} line {number}"
        if line is None:
            return Row(place, [], long_line(), whole=False)
        cells = line.rstrip("\r\n").split(self._delimiter)
        self._lines_read_again += len(swallowed)
        if swallowed and self._lines_read_again > 4 * self._lines_read:  # keeps the time linear
            problem = f"{_BAD_QUOTES} The lines up to {swallowed[-1][0]} are unread."
            return Row(place, cells, problem, whole=False)
        self._given_back.extendleft(reversed(swallowed))
        # Many programs write TSV without any quoting, so there a quote is just a character.
        return Row(place, cells, "" if self._delimiter == "\t" else _BAD_QUOTES)
