"""A crawl's settings and their defaults. The command line imports this at start-up, so it stays light."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from pagekin.core.errors import UsageError

ROBOT_NAME = "pagekin"  # what robots.txt and robots directives call this crawler
DELAY, TIMEOUT = 1.0, 30.0


@dataclass(frozen=True, slots=True)
class CrawlOptions:
    max_pages: int | None = None  # stored by one run
    max_seconds: float | None = None
    depth: int | None = None  # links away from a seed
    include: tuple[str, ...] = ()  # regular expressions, searched for in the URL
    exclude: tuple[str, ...] = ()
    allow_sites: tuple[str, ...] = ()  # beside the seeds'; * stands for any characters
    sitemaps: bool | None = None  # None: unless there is a depth limit
    follow_traps: bool = False
    allow_private: bool = False
    public_only: bool = False  # refuse private addresses even where the crawl starts at one
    delay: float = DELAY  # seconds between the starts of two requests to one site
    timeout: float = TIMEOUT  # seconds for one whole request
    contact: str = ""  # an address for site owners, sent in the user agent
    refresh: bool = False
    accept_changes: bool = False  # let through what the brake would hold back
    focus: str | None = None
    warc: Path | None = None
    login: Path | None = None  # a file of cookies and headers
    jobs: int | None = None

    def __post_init__(self) -> None:
        least = {"max_pages": 1, "max_seconds": 0.001, "depth": 0, "delay": 0, "timeout": 0.001, "jobs": 1}
        for name, low in least.items():
            value = getattr(self, name)
            if value is not None and not low <= value < math.inf:
                raise UsageError(f"--{name.replace('_', '-')} must be {low} or more.")
        for name in ("include", "exclude", "allow_sites"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        for pattern in self.include + self.exclude:
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(
                    f"{pattern!r} is no regular expression ({error}). "
                    r"Give a part of the URL, such as /news/ or \.html$"
                ) from None
        if not (self.contact.isascii() and self.contact.isprintable()):
            raise UsageError("--contact must be one line of ASCII, such as a URL or an email address.")

    @property
    def is_budgeted_refresh(self) -> bool:
        return self.refresh and not (self.max_pages is None and self.max_seconds is None)

    @property
    def reads_sitemaps(self) -> bool:
        return self.depth is None if self.sitemaps is None else self.sitemaps
