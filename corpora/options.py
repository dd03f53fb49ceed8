"""How inputs are read. The command line imports this at start-up, so it stays light."""

from dataclasses import dataclass
from typing import TypedDict

from pagekin.core.errors import UsageError
from pagekin.core.schemes import DEFAULT_SCHEME
from pagekin.core.urls import is_url

FORMATS = (
    *("jsonl", "json", "csv", "tsv", "xlsx", "parquet"),
    *("fasttext", "labelled-lines", "lines", "html", "text", "warc"),
)


class Reading(TypedDict, total=False):
    """The fields of `ReadOptions` that callers set, as keywords."""

    format: str | None
    encoding: str | None
    labels_from_folders: bool
    label_depth: int | None
    ignore_labels: bool
    ignore_ids: bool
    base_url: str | None
    id_column: str | None
    url_column: str | None
    title_column: str | None
    text_column: str | None
    label_column: str | None
    label_separator: str | None


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What is left as None is told from the file."""

    format: str | None = None  # one of FORMATS
    encoding: str | None = None
    labels_from_folders: bool = False
    label_depth: int | None = None  # the levels of a label that are kept
    ignore_labels: bool = False
    ignore_ids: bool = False  # a row is known by its content, whatever its id or URL
    base_url: str | None = None  # the URL that a folder or archive mirrors
    id_column: str | None = None
    url_column: str | None = None
    title_column: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    label_separator: str | None = None  # between several labels in one cell
    require_text: bool = True  # False where a row only refers to a page, by its id or URL
    scheme: str = DEFAULT_SCHEME  # that the column of labels is for, unless a column has its name
    schemes: tuple[str, ...] = ()  # whose names head columns of labels

    def __post_init__(self) -> None:
        if self.format and self.format not in FORMATS:
            raise UsageError(f"No format is named {self.format!r}. Use {', '.join(FORMATS)}.")
        if self.label_depth is not None and self.label_depth < 1:
            raise UsageError("--label-depth must be 1 or more.")
        if self.labels_from_folders and self.ignore_labels:
            raise UsageError("Give --labels-from-folders or --ignore-labels, not both.")
        if self.id_column and self.ignore_ids:
            raise UsageError("Give --id-column or --ignore-ids, not both.")
        if self.base_url and not is_url(self.base_url):
            raise UsageError(f"--base-url must start with http:// or https://: {self.base_url!r}")
        if self.encoding:
            try:
                b"test".decode(self.encoding, "replace")
            except (LookupError, ValueError):
                raise UsageError(
                    f"No encoding is named {self.encoding!r}. Try utf-8, gb18030 or big5."
                ) from None


DEFAULT_OPTIONS = ReadOptions()
