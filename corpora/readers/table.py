"""From rows to records, for every format that has rows: finding the headings, then reading by them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import orjson

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.core.page import Record, Skip
from pagekin.core.urls import is_url
from pagekin.corpora.cells import as_text, split_labels
from pagekin.corpora.columns import (
    CONTENT,
    ColumnMap,
    count_headings,
    named_columns,
    option_for,
    table_columns,
)
from pagekin.corpora.fields import record_by_columns
from pagekin.corpora.options import DEFAULT_OPTIONS, ReadOptions
from pagekin.corpora.source import FILLER, Source, check_legible
from pagekin.corpora.streams import READ_ERRORS, failing_with

SAMPLE_ROWS = 30
_PLAINEST_HEADINGS = ("text", "content", "title", "html", "正文", "内容", "文本", "标题")
_NO_VALUE = frozenset({"#N/A", "N/A", "NaN", "nan", "NULL", "null", "\\N"})


class Row(NamedTuple):
    place: str
    cells: list[Any]
    problem: str = ""
    whole: bool = True  # False if the cells lack some of what the file holds
    unsaved: tuple[int, ...] = ()  # the columns of formulas whose values the file lacks


@dataclass(slots=True)
class Table:
    place: str
    rows: Iterator[Row]
    headings: list[str]
    columns: ColumnMap
    above: list[Row] = field(default_factory=list)  # titles, then the headings; empty if the file has none
    problem: str = ""
    is_sheet: bool = False
    is_typed: bool = False  # its cells may hold lists, and are None where a value is missing


def table_of(place: str, rows: Iterator[Row], options: ReadOptions) -> Table:
    """The table under the first row that holds headings."""
    sample, rows = _sample(rows)
    cells = [[as_text(cell).strip() for cell in row.cells] for row in sample]
    at = heading_row(cells, options)
    if at is not None:
        table = Table(place, rows, cells[at], table_columns(cells[at], options), sample[: at + 1])
    else:
        table = Table(place, rows, *_headless(cells, options))
    table.rows = chain(sample[len(table.above) :], rows)
    table.problem = _problem(table, cells, options)
    return table


def typed_table(source: Source, headings: list[str], values: Iterable[Sequence[Any]]) -> Table:
    """A table whose headings stand apart from its rows, as in a data frame."""
    rows = (Row(typed_row_place(source, number), list(cells)) for number, cells in enumerate(values, 1))
    table = Table(source.place, rows, headings, table_columns(headings, source.options), is_typed=True)
    table.problem = _problem(table, [headings], source.options)
    return table


def typed_row_place(source: Source, number: int) -> str:
    return f"{source.place} row {number}"


def _sample(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    sample: list[Row] = []
    try:
        for row in rows:
            sample.append(row)
            if len(sample) == SAMPLE_ROWS:
                break
    except READ_ERRORS as error:
        if not sample:
            raise
        return sample, failing_with(error)
    return sample, rows


def heading_row(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """The first row with a known heading, if those above it are shorter, as titles are."""
    lone, widest = None, 0
    for number, cells in enumerate(rows):
        width = sum(map(bool, cells))
        if (width > widest or width == widest == 1) and _may_be_headings(cells, options):
            if width > 1:
                return number
            lone = number if lone is None else lone  # a title, unless the table has one column
        widest = max(widest, width)
    return lone


def _may_be_headings(cells: Sequence[str], options: ReadOptions) -> bool:
    known, named = count_headings(cells, options), named_columns(options)
    if known == 1 and named and all(name.isdecimal() and name not in cells for name in named.values()):
        # Numbers are for a table without headings, so one word counts only above the column that it names.
        by_heading = table_columns(cells, DEFAULT_OPTIONS).fields
        return any(
            named.get(name) == str(column + 1) for name, column in by_heading.items() if name != "labels"
        )
    return known > 0 and not any(map(is_url, cells))


def _headless(rows: list[list[str]], options: ReadOptions) -> tuple[list[str], ColumnMap]:
    """Columns are known by the numbers that options give, or as a URL and its label."""
    headings = [f"column {number + 1}" for number in range(max(map(len, rows), default=0))]
    first = next((cells for cells in rows if any(cells)), [])
    if not options.require_text and not named_columns(options) and len(headings) <= 2:
        if any(map(is_url, first[1:])):
            headings = ["labels", "url"]
        elif any(map(is_url, first)) or len(headings) == 1:
            headings = ["id", "labels"][: len(headings)]
    return headings, table_columns(headings, options)


def _problem(table: Table, sample: list[list[str]], options: ReadOptions) -> str:
    if len(table.headings) > limits.TABLE_COLUMNS:
        return f"It has over {limits.TABLE_COLUMNS:,} columns. Check its line ends, or delete some columns."
    missing = [field for field in named_columns(options) if field not in table.columns.fields]
    if not any(map(any, sample)) or (not missing and table.columns.suffices(options)):
        return "" if table.is_typed else _doubt(table, sample[len(table.above) :], options)
    first = table.headings if table.above else max(sample, key=lambda cells: sum(map(bool, cells)))
    seen = ", ".join(repr(cell[:30]) for cell in first[:12])
    if missing:
        name = named_columns(options)[missing[0]]
        return f"It has no column {name!r}, only {seen}. Check {option_for(missing[0])}."
    wanted = "text" if options.require_text else "url"
    return (
        f"No heading names the {wanted} among {seen}. Give its heading with {option_for(wanted)}, "
        "or its number if the table has no headings."
    )


def _doubt(table: Table, rows: list[list[str]], options: ReadOptions) -> str:
    """A table's only known heading, such as `review`, may be the label of its first page."""
    column = next((own for name, own in table.columns.fields.items() if name in CONTENT), None)
    if column is None or named_columns(options) or count_headings(table.headings, options) > 1:
        return ""
    word = table.headings[column]
    below = list(zip_longest(*rows, table.headings, fillvalue=""))
    sizes = [sum(len(cell.encode(errors="ignore")) for cell in cells if not is_url(cell)) for cells in below]
    is_unlikely_label = word.lower() in _PLAINEST_HEADINGS and below[column].count(word) == 1
    if is_unlikely_label or sizes[column] == max(sizes):
        return ""
    return (
        f"Its first row may be headings or a page, since the column under {word!r} is not the longest. "
        "Give --text-column with the heading, or with a number if the table has no headings."
    )


def read_tables(source: Source, tables: Iterable[Table]) -> Iterator[Record | Skip]:
    unread, any_read = [], False
    for table in tables:
        if table.problem:
            unread.append(table)
            continue
        for row in table.rows:
            try:
                if record := _record(table, row, source):
                    any_read = True
                    yield record
            except InputError as error:
                yield Skip(row.place, str(error))
    # A workbook often has a sheet of notes beside its table.
    yield from (Skip(table.place, table.problem, failed=not any_read) for table in unread)


def _record(table: Table, row: Row, source: Source) -> Record | None:
    if row.problem:
        raise InputError(row.problem)
    options, columns, width = source.options, table.columns, len(table.headings)
    if row.unsaved and not set(row.unsaved).isdisjoint(columns.fields.values()):
        raise InputError(
            "It has a formula with no saved value. Open the workbook in Excel and save it again."
        )
    texts = [as_text(cell).strip() for cell in row.cells]
    is_blank = not any(texts) or (len(texts) == 1 < width and FILLER.fullmatch(texts[0]))
    if is_blank and not table.is_typed:  # a frame's answers must line up with its rows
        return None
    if table.above and texts == table.headings:  # tables pasted one below another
        return None
    if any(texts[width:]) and not table.is_sheet:
        raise InputError(
            f"It has {len(texts)} cells under {width} headings. "
            "Put quotes around a cell that holds the delimiter."
        )
    for text in texts:
        check_legible(text)
    values = row.cells + [None] * (width - len(texts))
    for name, column in columns.fields.items():
        kind = name.partition(":")[0]
        if table.is_typed and (kind == "id" or isinstance(values[column], list | dict)):
            continue
        if kind in ("id", "url", "labels", "date", "meta") and column < min(width, len(texts)):
            values[column] = _value(kind, texts[column], options)
    filled = tuple((name, column) for name, column in columns.others if values[column] not in (None, ""))
    record = record_by_columns(ColumnMap(columns.fields, filled), values, row.place, source.origin, options)
    record.is_row = True
    return record


def _value(name: str, text: str, options: ReadOptions) -> Any:
    if not text or text in _NO_VALUE:
        return None
    if name == "labels":
        labels = split_labels(text, options.label_separator)
        return text if labels == [text] else labels
    if name == "meta":
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text)
    return text
