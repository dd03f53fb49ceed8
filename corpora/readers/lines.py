"""Text files with a page a line: fastText's, `label<TAB>text`, bare text, and lists of URLs."""

import re
from collections.abc import Callable, Iterator, Sequence

from pagekin.core.urls import is_url
from pagekin.corpora.cells import join_labels
from pagekin.corpora.columns import table_columns
from pagekin.corpora.options import DEFAULT_OPTIONS
from pagekin.corpora.readers.table import Row, Table
from pagekin.corpora.source import Source, long_line, numbered_lines

FASTTEXT_PREFIX = "__label__"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S+)")
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_LONGEST_USUAL_LABEL = 60


def fasttext_tables(source: Source) -> list[Table]:
    def cells(line: str) -> list[str]:
        labels = [label.rstrip(",") for label in _FASTTEXT_LABEL.findall(line)]
        return [join_labels(labels), _FASTTEXT_LABEL.sub("", line).strip().removeprefix(", ")]

    return _tables(source, ["labels", "text"], cells)


def labelled_tables(source: Source) -> list[Table]:
    if label_side(source.opening().splitlines()[:200]) == -1:
        return _tables(source, ["text", "labels"], lambda line: _unquoted(line.rstrip().rsplit("\t", 1)))
    return _tables(source, ["labels", "text"], lambda line: _unquoted(line.split("\t", 1)), fewest_cells=2)


def line_tables(source: Source) -> list[Table]:
    if not source.options.require_text:
        return reference_tables(source)
    return _tables(source, ["text"], lambda line: [line])


def reference_tables(source: Source) -> list[Table]:
    """An id or URL, then its labels if any, with tabs between (after a URL, a space will do).

    `#` starts a comment line."""

    def cells(line: str) -> list[str]:
        reference, *labels = _unquoted(
            line.split("\t") if "\t" in line or not is_url(line) else line.split(None, 1)
        )
        if len(labels) == 1 and is_url(labels[0]) and not is_url(reference):
            reference, labels = labels[0], [reference]
        return (
            []
            if reference.startswith("#")
            else [reference, (source.options.label_separator or ";").join(labels)]
        )

    return _tables(source, ["id", "labels"], cells)


def _unquoted(cells: list[str]) -> list[str]:
    """The cells without the quotes that a spreadsheet puts around some."""
    trimmed = map(str.strip, cells)
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in trimmed]


def label_side(lines: Sequence[str]) -> int | None:
    """0 if the lines are `label<TAB>text`, -1 if they are `text<TAB>label`, else None."""
    lines = [line.strip() for line in lines if line.strip()]
    rows = [line.split("\t") for line in lines if line.count("\t") == 1]
    if len(rows) < 0.6 * len(lines):
        return None
    sides = {side: [cells[side].strip() for cells in rows] for side in (0, -1)}
    possible = [
        side
        for side, cells in sides.items()
        if sum(0 < len(cell) <= _LONGEST_USUAL_LABEL for cell in cells) * 2 > len(cells)
    ]
    if len(possible) < 2:
        return possible[0] if possible else None
    # Labels repeat, and failing that they are much the shorter.
    first, last = (len(set(sides[side])) for side in (0, -1))
    if first == last:
        first, last = (len("".join(sides[side]).encode()) for side in (0, -1))
        last *= 3
    return 0 if first <= last else -1


def _tables(
    source: Source, headings: list[str], split: Callable[[str], list[str]], fewest_cells: int = 0
) -> list[Table]:
    def rows() -> Iterator[Row]:
        for number, line in numbered_lines(source.text()):
            place = f"{source.place} line {number}"
            if line is None:
                yield Row(place, [], long_line(), whole=False)
                continue
            cells = split(line.rstrip("\r\n\x1a")) if line.strip("\x1a \t\r\n") else []
            yield Row(
                place, cells, "It has no tab after its label. Add one." * (0 < len(cells) < fewest_cells)
            )

    return [Table(source.place, rows(), headings, table_columns(headings, DEFAULT_OPTIONS))]
