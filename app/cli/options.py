"""Arguments and options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

from pagekin.corpora.options import FORMATS
from pagekin.corpora.options import Reading as Reading
from pagekin.store.outputs import output_path

if TYPE_CHECKING:
    from pagekin.collection import Collection


def checked_output(path: Path | None) -> Path | None:
    return path and output_path(path)


Coll = Annotated[Path, Argument(metavar="COLL", help="The collection's folder.", show_default=False)]
Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="The files or folders to read, or - for standard input.")
]
SomeInputs = Annotated[
    list[str] | None,
    Argument(metavar="[INPUT]...", help="The files or folders to read, or - for standard input."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, with one object on each line.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
Jobs = Annotated[int | None, Option(min=1, help="How many processor cores to use. By default, all of them.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the work on the Dask cluster with this scheduler.")
]
Report = Annotated[
    Path | None,
    Option(
        metavar="FILE.html",
        callback=checked_output,
        help="Also write the results, with plots, to this HTML file.",
    ),
]
AcceptChanges = Annotated[
    bool,
    Option("--accept-changes", help="Go ahead even if many pages have vanished or turned into one text."),
]
_SCHEME = "For a collection with several sets of categories, such as topic and page type: "
Scheme = Annotated[str | None, Option(metavar="NAME", help=_SCHEME + "the one to work in.")]
Schemes = Annotated[
    list[str] | None,
    Option(
        "--scheme",
        metavar="NAME",
        help=_SCHEME + "the one to label in. Repeat it for a table with a column for each.",
    ),
]
Limit = Annotated[int, Option(min=0, help="Show at most this many results.")]
Exact = Annotated[
    bool, Option("--exact", help="Search every labelled page for the nearest ones. It is slower.")
]
Categories = Annotated[
    list[str] | None,
    Option("--category", help="Keep to this category and those under it. Can be repeated."),
]
Sites = Annotated[
    list[str] | None,
    Option(
        "--site",
        help="Keep to this host and its subdomains, or with HOST:PORT to one port. Can be repeated.",
    ),
]
Query = Annotated[str | None, Option(help="Take only the pages that match this search exactly.")]
MinConfidence = Annotated[
    float | None, Option(help="Under this confidence, answer with a surer parent category, or else unknown.")
]
Precision = Annotated[
    float | None, Option(help="Answer only where this share of answers is right, such as 0.95, or refuse.")
]

_ANALYSIS = "Analysis (a new collection, or rebuild)"
Segmenter = Annotated[
    str | None,
    Option(
        help="What cuts Chinese text into words: rjieba (the default) or jieba.", rich_help_panel=_ANALYSIS
    ),
]
Dictionary = Annotated[
    Path | None,
    Option(help="A file of words that must never be split, one on each line.", rich_help_panel=_ANALYSIS),
]
StopWords = Annotated[
    Path | None,
    Option(help="A file of further words to ignore, one on each line.", rich_help_panel=_ANALYSIS),
]

_READING: dict[str, tuple[Any, str]] = {
    "labels_from_folders": (bool, "Label each file with the name of its folder. Nested folders make a tree."),
    "label_depth": (
        int | None,
        "Keep only this many levels of each label: 1 turns sports/football into sports.",
    ),
    "ignore_labels": (bool, "Read the pages without their labels."),
    "ignore_ids": (
        bool,
        "Identify each row by its content, so that rows with the same id or URL are all kept.",
    ),
    "base_url": (
        str | None,
        "The URL of the site that the folder or archive is a copy of. It gives each file a URL.",
    ),
    "format": (str | None, f"One of {', '.join(FORMATS)}. By default it is told from the file."),
    "encoding": (
        str | None,
        "The encoding of the files, such as gb18030 or big5. By default it is detected.",
    ),
    "id_column": (str | None, "The heading, JSON key or column number (from 1) of the ids."),
    "url_column": (str | None, "The heading, JSON key or column number of the URLs."),
    "title_column": (str | None, "The heading, JSON key or column number of the titles."),
    "text_column": (str | None, "The heading, JSON key or column number of the text."),
    "label_column": (str | None, "The heading, JSON key or column number of the labels."),
    "label_separator": (
        str | None,
        "What separates several labels in one cell. By default, a semicolon or a bar.",
    ),
}


def reads_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the reading options, and hands it those that were set as its `reading` dict."""

    @wraps(command)
    def expanded(**values: Any) -> None:
        given = {name: values.pop(name) for name in _READING}
        command(**values, reading={name: value for name, value in given.items() if value is not None})

    parameters = [own for own in inspect.signature(command).parameters.values() if own.name != "reading"]
    for name, (kind, text) in _READING.items():
        option = Option("--" + name.replace("_", "-"), help=text, rich_help_panel="Reading input")
        default = False if kind is bool else None
        annotation = cast(Any, Annotated)[kind, option]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {own.name: own.annotation for own in parameters}
    return expanded


def collection(path: Path, **options: Any) -> "Collection":
    """Imported late, so that help needs no NumPy."""
    from pagekin.collection import Collection

    return Collection(path, **options)
