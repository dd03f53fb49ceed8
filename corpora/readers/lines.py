"""Text files with a page a line: fastText's, `label<TAB>text`, bare text, and lists of URLs."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile

from pagekin.core.errors import InputError
from pagekin.core.urls import is_url
from pagekin.corpora.cells import join_labels
from pagekin.corpora.columns import table_columns
from pagekin.corpora.options import DEFAULT_OPTIONS
from pagekin.corpora.readers.table import Row, Table
from pagekin.corpora.source import FILLER, Source, long_line, numbered_lines

FASTTEXT_PREFIX = "__label__"
_FASTTEXT_LABEL = re.compile(rf'"?{FASTTEXT_PREFIX}([^\s,，"]*)"?\s*[,，]?')
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
_LONGEST_USUAL_LABEL = 60
_SAMPLE_LINES = 200
_LINES_TO_REPEAT_IN = 20  # among this many labels, some are the same
_COMMA = re.compile(r"([,，;；])")
_URL_SIGN = re.compile(
    r"[.=?&%]"
)  # what follows a comma inside a URL nearly always holds one, or is a number
_TITLE = re.compile(r"(?:[^\t,;./]|[,;.](?= |$))+")  # neither an address nor an id with a label
_ENDS_IN_URL = re.compile(r"([^,，;；:]+)[,，;；]\s*(https?://.*)")


def first_lines(source: Source) -> list[str]:
    return list(islice(filter(str.strip, source.opening.replace("\r", "\n").split("\n")), _SAMPLE_LINES))


def fasttext_tables(source: Source) -> list[Table]:
    def cells(line: str) -> list[str]:
        text = _FASTTEXT_LABEL.sub("", line).strip(" \t,")
        if not text:
            raise InputError("It has a label and no text. Put a space between the two.")
        return [join_labels(_FASTTEXT_LABEL.findall(line)), *_unquoted([text])]

    return _tables(source, ["labels", "text"], cells)


def labelled_tables(source: Source) -> list[Table]:
    def label_first(line: str) -> list[str]:
        if "\t" not in line.rstrip():
            raise InputError("It needs a label, a tab and then the text. Mend or delete the line.")
        return _unquoted(line.split("\t", 1))

    if label_side(first_lines(source)) == -1:
        return _tables(source, ["text", "labels"], lambda line: _unquoted(line.rstrip().rsplit("\t", 1)))
    return _tables(source, ["labels", "text"], label_first)


def line_tables(source: Source) -> list[Table]:
    if not source.options.require_text:
        return reference_tables(source)
    return _tables(source, ["text"], lambda line: [line])


def reference_tables(source: Source) -> list[Table]:
    """An id or URL, then its labels if it has any. `#` starts a comment line, and URLs may have a title."""
    sample = [line for line in first_lines(source) if not line.startswith("#")]
    titles = set(takewhile(_TITLE.fullmatch, map(str.strip, sample))) if any(map(is_url, sample)) else ()
    has_commas = sum(map(bool, map(_at_commas, sample))) * 2 > len(sample)

    def cells(line: str) -> list[str]:
        if line.lstrip().startswith("#") or line.strip() in titles:
            return []
        if "\t" in line:
            found = line.split("\t")
        else:
            found = (has_commas and _at_commas(line)) or (line.split(None, 1) if is_url(line) else [line])
        reference, *labels = _unquoted(found)
        if len(labels) == 1 and is_url(labels[0]) and not is_url(reference):
            reference, labels = labels[0], [reference]
        return [reference, (source.options.label_separator or ";").join(labels)]

    return _tables(source, ["id", "labels"], cells)


def _at_commas(line: str) -> list[str]:
    """A reference and its labels, or nothing if no comma seems to part them."""
    if found := _ENDS_IN_URL.fullmatch(line):
        return list(found.groups())
    pieces = _COMMA.split(line.rstrip(",; "))
    labels: list[str] = []
    while len(pieces) > 1 and not _URL_SIGN.search(pieces[-1]) and not (labels and pieces[-1].isdecimal()):
        labels.append(pieces.pop())
        pieces.pop()
    reference = "".join(pieces).strip()
    is_parted = (labels or line.endswith(",")) and not (is_url(line) and " " in reference)
    return [reference, *reversed(labels)] if is_parted else []


def _unquoted(cells: list[str]) -> list[str]:
    """The cells without the quotes that a spreadsheet puts around some."""
    trimmed = map(str.strip, cells)
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in trimmed]


def label_side(lines: Sequence[str]) -> int | None:
    """0 if the lines are `label<TAB>text`, -1 if they are `text<TAB>label`, else None."""
    rows = [line.split("\t") for line in map(str.strip, lines) if line.count("\t") == 1]
    if len(rows) < 0.6 * len(lines):
        return None
    sides = {side: [cells[side].strip() for cells in rows] for side in (0, -1)}
    possible = [
        side
        for side, cells in sides.items()
        if sum(0 < len(cell) <= _LONGEST_USUAL_LABEL for cell in cells) * 2 > len(cells)
        and (len(set(cells)) < len(cells) or len(cells) < _LINES_TO_REPEAT_IN)  # else they may be ids
    ]
    if len(possible) < 2:
        return possible[0] if possible else None
    # Labels repeat, and failing that they are much the shorter.
    first, last = (len(set(sides[side])) for side in (0, -1))
    if first == last:
        first, last = (len("".join(sides[side]).encode()) for side in (0, -1))
        last *= 3
    return 0 if first <= last else -1


def _tables(source: Source, headings: list[str], split: Callable[[str], list[str]]) -> list[Table]:
    def rows() -> Iterator[Row]:
        for number, line in numbered_lines(source.text()):
            place = f"{source.place} line {number}"
            if line is None:
                yield Row(place, [], long_line(), whole=False)
                continue
            try:
                yield Row(place, [] if FILLER.fullmatch(line) else split(line.rstrip("\r\n\x1a")))
            except InputError as error:
                yield Row(place, [line.strip()], str(error))

    return [Table(source.place, rows(), headings, table_columns(headings, DEFAULT_OPTIONS))]
