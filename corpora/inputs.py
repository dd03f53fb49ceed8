"""From paths to records: the one entry to the readers."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from pagekin.core.errors import InputError
from pagekin.core.page import Record, Skip
from pagekin.core.urls import is_url
from pagekin.corpora.fields import labels_from
from pagekin.corpora.formats import OTHER, format_of
from pagekin.corpora.options import DEFAULT_OPTIONS, ReadOptions
from pagekin.corpora.readers import (
    archive,
    delimited,
    document,
    folder,
    json_values,
    lines,
    parquet,
    warc,
    workbook,
)
from pagekin.corpora.readers.frame import frame_table
from pagekin.corpora.readers.table import Table, read_tables
from pagekin.corpora.separators import without_joined_labels
from pagekin.corpora.source import Source
from pagekin.corpora.streams import READ_ERRORS, explain

Found = Iterator[Record | Skip]
PYTHON = "python"  # the source of the pages that a program hands over

PAGE_READERS: dict[str, Callable[[Source], Found]] = {
    "html": document.read_html,
    "text": document.read_text,
    "jsonl": json_values.read_json_lines,
    "json": json_values.read_json,
    "warc": warc.read_warc,
}
TABLE_READERS: dict[str, Callable[[Source], Iterable[Table]]] = {
    "csv": delimited.csv_tables,
    "tsv": delimited.tsv_tables,
    "xlsx": workbook.sheets,
    "parquet": parquet.parquet_tables,
    "fasttext": lines.fasttext_tables,
    "labelled-lines": lines.labelled_tables,
    "lines": lines.line_tables,
    "references": lines.reference_tables,
}
ARCHIVE_READERS: dict[str, Callable[[Source], archive.Members]] = {
    "zip": archive.zip_members,
    "tar": archive.tar_members,
}


def read_inputs(inputs: Iterable[str | Path], options: ReadOptions = DEFAULT_OPTIONS) -> Found:
    """Every page of the files and folders, in order; `-` is standard input.

    Raises InputError at once if an input is missing. Any later fault is a Skip, and reading goes on.
    """
    sources = [checked_source(name, options) for name in inputs]
    found = (item for source in sources for item in _or_why_not(source, _read_input(source)))
    return found if options.label_separator else without_joined_labels(found)


def read_frame(frame: Any, options: ReadOptions) -> Found:
    """A record for each row of a pandas data frame. Raises InputError at once if no column has the pages."""
    source = Source(options, "data frame", PYTHON)
    if (table := frame_table(frame, source)).problem:
        raise InputError(f"The data frame cannot be read. {table.problem}")
    found = read_tables(source, [table])
    return found if options.label_separator else without_joined_labels(found)


def checked_source(name: str | Path, options: ReadOptions) -> Source:
    if is_url(str(name)):
        raise InputError(f"{name} is a URL, not a file. Fetch it with `pagekin crawl`.")
    try:
        source = Source.of_input(name, options)
        if name == "" or (source.path and not source.path.exists()):
            raise InputError(
                f"There is no file or folder {source.place if name else repr(name)}. Check the path."
            )
        if source.path and folder.is_collection(source.path):
            raise InputError(f"{source.place} is a collection. Take its pages out with `pagekin export`.")
    except (OSError, ValueError) as error:
        raise InputError(f"{str(name)[:200]!r} cannot be read: {error}. Check the path.") from None
    return source


def _read_input(source: Source) -> Found:
    if source.path and source.path.is_dir():
        for file in folder.files_in(source, source.path):
            yield from [file] if isinstance(file, Skip) else _or_why_not(file, _read_file(file))
    else:
        yield from _read_file(source)


def _or_why_not(source: Source, found: Found) -> Found:
    """What was found, then the fault that ended it; never nothing at all."""
    item = None
    try:
        for item in found:
            yield item
    except READ_ERRORS as error:
        yield Skip(source.place, explain(error))
    else:
        if item is None:
            yield Skip(source.place, "It holds no pages.", failed=False)


def _read_file(source: Source, file: IO[bytes] | None = None) -> Found:
    with source.opened(file):
        kind = format_of(source)
        if kind == OTHER:
            reason = "It is not a kind of file that pagekin reads. Save it as HTML, text, CSV or xlsx."
            yield Skip(source.place, reason, failed=not source.route)
        elif kind in ARCHIVE_READERS:
            for member in ARCHIVE_READERS[kind](source):
                yield from (
                    [member] if isinstance(member, Skip) else _or_why_not(member[0], _read_file(*member))
                )
        elif kind in TABLE_READERS:
            yield from _with_folder_labels(source, read_tables(source, TABLE_READERS[kind](source)))
        else:
            yield from _with_folder_labels(source, PAGE_READERS[kind](source))


def _with_folder_labels(source: Source, found: Found) -> Found:
    folders = "/".join(source.route[:-1])
    labels = labels_from([folders], source.options) if source.options.labels_from_folders else ()
    for item in found:
        if labels and isinstance(item, Record) and not item.labels:
            item.labels, item.label_group = labels, folders
        yield item
