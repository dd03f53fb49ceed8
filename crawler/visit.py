"""A URL on its way through a crawl: the plan to fetch it, the answer, and what was read there."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from pagekin.core.page import Link, Page
from pagekin.crawler.reasons import Reason


class Kind(IntEnum):
    """How a URL came to be known. A redirect passes it on. The numbers are part of the stored format."""

    SEED = 0
    LINK = 1
    LISTED = 2  # fetched, but its links are not followed
    SITEMAP = 3


class Visit(NamedTuple):
    url: str
    kind: Kind = Kind.LINK
    depth: int = 0
    priority: float = 0.0  # the highest goes first
    redirects: int = 0  # that led here
    trap_score: int = 0  # see traps.py
    etag: str = ""
    modified: str = ""
    labels: tuple[str, ...] = ()


@dataclass(slots=True)
class Response:
    status: int = 0  # 0 where no answer came
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""  # decompressed
    reason: Reason | None = None  # set unless this is a page, a redirect or "not modified"
    detail: str = ""
    location: str = ""  # where a redirect leads
    sitemaps: tuple[str, ...] = ()  # that the site's robots.txt names
    cookies_hash: int = 0  # of the cookies that the request carried

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name]

    def header(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    @property
    def content_type(self) -> str:
        return self.header("content-type")

    @property
    def is_permanent(self) -> bool:
        return self.status in (301, 308)


@dataclass(slots=True)
class Outcome:
    """With neither a page nor a reason, the stored page is still current."""

    visit: Visit
    page: Page | None = None
    reason: Reason | None = None
    detail: str = ""
    target: str = ""  # of a redirect
    permanent: bool = False  # the page has moved there for good
    links: list[str] = field(default_factory=list)
    anchors: list[Link] = field(default_factory=list)  # a page's links with their texts, to be stored
    lastmods: dict[str, float] = field(default_factory=dict)  # when a sitemap's URLs changed, in Unix time
    sitemaps: tuple[str, ...] = ()
    has_scripts: bool = False
    fingerprint: int = 0  # of the title and text
    wording: int = 0  # the same without digits and spaces

    def drop(self, reason: Reason, detail: str = "") -> "Outcome":
        self.page, self.reason, self.detail = None, reason, detail
        return self
