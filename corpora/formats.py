"""What kind of file this is, by its first bytes and its name."""

import re

from pagekin.core.errors import InputError
from pagekin.corpora.columns import named_columns, table_columns
from pagekin.corpora.readers.delimited import DELIMITERS
from pagekin.corpora.readers.lines import FASTTEXT_PREFIX, first_lines, label_side
from pagekin.corpora.source import Source

OTHER = "other"  # a file that holds no pages

_SUFFIXES = {
    "html": "html htm xhtml shtml",
    "json": "json jsonl ndjson jl",
    "csv": "csv",
    "tsv": "tsv tab",
    "warc": "warc wet wat",
    OTHER: "css js mjs map svg xml rss atom ico png jpg jpeg gif webp woff woff2 ttf eot mp3 mp4 "
    "pdf doc docx ppt pptx rtf odt ods xls epub rar 7z cdx cdxj",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_WORKBOOK_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/")
_ZIP_FIRST_NAME = 30
_TAR_MAGIC = slice(257, 263)
_HTML = re.compile(r"\s*<(?:!doctype html|!--|\?xml|[a-z][a-z0-9]*[\s/>])", re.IGNORECASE)
_HTML_AFTER_A_PREAMBLE = re.compile(r"<(?:html|head|body|title)[\s>]", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*(?:\{|"[^\n]*"\s*[,\]]))')
_WHOLE_OBJECT_LINE = re.compile(r"^\{.*\}[ \t,]*$", re.MULTILINE)
# A line that starts or ends with a cell as short as a label. Prose has wide commas, or a space after each.
_ROWS = re.compile(r'^"?[\w/.-]{1,24}"?[,;|]\S'), re.compile(r'[,;|]"?[\w/-]{1,24}"?$')
_CONTROL = re.compile(r"[\0-\x08\ufffd]")


def format_of(source: Source) -> str:
    """One of `options.FORMATS`, or "zip", "tar", "references" or OTHER."""
    head, options = source.head, source.options
    by_name = _BY_SUFFIX.get(source.suffix)
    if by_name == OTHER and (source.route or not options.format):
        return OTHER
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        is_workbook = source.suffix == "xlsx" or head.startswith(_WORKBOOK_PARTS, _ZIP_FIRST_NAME)
        return "xlsx" if is_workbook or options.format == "xlsx" else "zip"
    if head[_TAR_MAGIC] in (b"ustar\0", b"ustar "):
        return "tar"
    if options.format:
        return options.format
    if head.startswith((b"WARC/1.", b"WARC/0.", b"filedesc://")):
        return "warc"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if source.suffix in (
        "xlsx",
        "parquet",
        "zip",
        "tar",
        "tgz",
    ):  # so that the reader says what is wrong with it
        return "tar" if source.suffix == "tgz" else source.suffix
    if by_name in ("html", "warc"):
        return by_name
    if by_name in ("csv", "tsv"):
        is_fasttext = source.opening.lstrip().startswith(FASTTEXT_PREFIX) and not named_columns(options)
        return "fasttext" if is_fasttext else by_name
    if b"\0" in head and len(_CONTROL.findall(source.opening, 0, 1024)) > 1:
        return OTHER
    return _format_of_text(source, by_name)


def _format_of_text(source: Source, by_name: str | None) -> str:
    if source.route and source.options.labels_from_folders and source.suffix == "txt":
        return "text"  # in a labelled folder a file is a page, whatever it looks like
    opening = re.sub(r"\A\s*```[a-z]*", "", source.opening.replace("\r", "\n"))
    if by_name == "json" or _JSON.match(opening):
        return _kind_of_json(opening, source.suffix)
    lines = first_lines(source)
    if not lines:
        return "text" if source.options.require_text and source.address and not by_name else "lines"
    if FASTTEXT_PREFIX not in lines[0] and (table := _table_under(lines[0], source)):
        return table
    if sum(FASTTEXT_PREFIX in line for line in lines) * 2 > len(lines):
        return "fasttext"
    if not source.options.require_text:
        return "references"
    if _HTML.match(opening) or (source.suffix != "txt" and _HTML_AFTER_A_PREAMBLE.search(opening, 0, 1024)):
        return "html"
    # A stray tab or two does not make a page in a folder a data set.
    if source.route and len(lines) < 10:
        return "text"
    if label_side(lines) is not None:
        return "labelled-lines"
    if len(lines) > 1 and all("\t" in line.strip() for line in lines) and not source.route:
        return "tsv"
    if len(lines) > 1 and any(sum(map(bool, map(row.search, lines))) > 0.8 * len(lines) for row in _ROWS):
        raise InputError(
            "It may be one page, or a table without headings. For a page give --format text. For a table "
            "give --format csv and the numbers of its columns, as in --label-column 1 --text-column 2."
        )
    return "text"


def _kind_of_json(opening: str, suffix: str) -> str:
    opening = opening.strip()
    first, _, rest = opening.partition("\n")
    if opening.startswith("[") or first.strip() == "{":
        return "json"
    if suffix in ("jsonl", "ndjson", "jl"):
        return "jsonl"
    return "jsonl" if rest and _WHOLE_OBJECT_LINE.match(first.rstrip()) else "json"


def _table_under(first_line: str, source: Source) -> str | None:
    """The kind of table that the line heads, if it is a row of headings."""
    options = source.options
    for delimiter in DELIMITERS:
        columns = table_columns(first_line[:4096].split(delimiter), options)
        surely = len(columns.fields) > 1 or (not source.route and (options.text_column or options.url_column))
        if delimiter in first_line and surely and columns.suffices(options):
            return "tsv" if delimiter == "\t" else "csv"
    only_heading = table_columns([first_line], options)
    return "tsv" if not options.require_text and only_heading.suffices(options) else None
