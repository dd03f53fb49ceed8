"""A page before parsing (`Record`), after it (`Page`), and one that was left out (`Skip`)."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

Link = tuple[str, str]  # a URL and its anchor text


def _by_values(self: Any) -> tuple[type, tuple]:
    """Pickles a dataclass several times faster than by its fields' names. Every page goes to a worker."""
    return type(self), attrgetter(*self.__slots__)(self)


@dataclass(slots=True)
class Page:
    """What pagekin keeps of a page."""

    id: str = ""
    url: str = ""
    title: str = ""
    text: str = ""
    headings: str = ""  # one a line
    description: str = ""
    date: str = ""  # YYYY-MM-DD
    meta: dict[str, Any] = field(default_factory=dict)

    __reduce__ = _by_values

    @property
    def heading(self) -> str:
        """The title, or else the first words."""
        return self.title or " ".join(self.text[:200].split())[:60]


class RecordLabels(NamedTuple):
    """What a record says about its page's labels."""

    labels: tuple[str, ...] = ()
    none: bool = False  # the page belongs in no category
    folder: str = ""  # the folder that gave the labels, if one did
    exported_origin: str = ""  # how they were first given, if they stand as an export wrote them


@dataclass(slots=True)
class Record:
    """A page as a reader or the crawler found it: cheap to make, so that workers do the parsing.

    A field that is set here wins over what the HTML says.
    """

    page: Page  # its id is always set
    html: str | bytes | None = None
    content_type: str | None = None  # the HTTP header; None for a file
    labels: tuple[str, ...] = ()  # empty says nothing: a stored page keeps its labels
    source: str = ""  # the input's absolute path, or "crawl"
    place: str = ""  # for messages, such as "news.jsonl line 12"
    bare_id: bool = False  # the id was given, and is no URL, path or hash, so it may clash
    label_group: str = ""  # the folder that gave the labels, if one did
    unlisted_label: str = ""  # its one label, if that came as plain text and so may be several run together
    is_row: bool = False  # it is a row of a table or an item of a JSON file, so no other may have its id
    only_amends: bool = False  # its input has no field for a text or title, so it cannot make a new page
    label_none: bool = False
    exported_origin: str = ""
    links: list[Link] | None = None  # of a page that the crawler has already parsed
    scheme_labels: dict[str, RecordLabels] | None = None  # from the columns that are named after schemes

    __reduce__ = _by_values

    @property
    def labels_by_scheme(self) -> dict[str, RecordLabels]:
        """Under "" are those for the scheme that the command works in."""
        named = self.scheme_labels or {}
        if not (self.labels or self.label_none):
            return named
        return named | {
            "": RecordLabels(self.labels, not self.labels, self.label_group, self.exported_origin)
        }

    @property
    def is_html(self) -> bool:
        """Whether its text is, or will be, taken from HTML."""
        return self.html is not None or self.content_type is not None


@dataclass(slots=True, frozen=True)
class Skip:
    """A record that was left out, and why."""

    place: str
    reason: str
    failed: bool = True  # False where nothing was lost, such as an image in a folder of pages
