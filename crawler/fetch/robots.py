"""What a site asks of robots: its robots.txt (RFC 9309), and the X-Robots-Tag header."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import urljoin

from protego import Protego

from pagekin.core.urls import is_url
from pagekin.crawler.options import ROBOT_NAME
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Response

ROBOTS_BYTES = 512 * 1024  # the rest is ignored, as the RFC allows
_REDIRECTS = 5
_LIFETIME = 24 * 3600  # seconds
_VALUED_DIRECTIVES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


@dataclass
class Robots:
    rules: Protego = field(default_factory=Protego)
    failure: Response | None = None  # then nothing may be fetched
    sitemaps: tuple[str, ...] = ()
    read_at: float = field(default_factory=time.monotonic)

    @property
    def expired(self) -> bool:
        return time.monotonic() - self.read_at > _LIFETIME

    @property
    def delay(self) -> float:
        return self.rules.crawl_delay(ROBOT_NAME) or 0

    def refusal(self, url: str) -> Response | None:
        if self.failure or self.rules.can_fetch(url, ROBOT_NAME):
            return self.failure
        return Response(reason=Reason.ROBOTS, sitemaps=self.sitemaps)


async def read_robots(origin: str, get: Callable[[str], Awaitable[Response]]) -> Robots:
    url = origin + "/robots.txt"
    for _ in range(_REDIRECTS + 1):
        response = await get(url)
        if not is_url(response.location):
            break
        url = response.location
    if response.reason in (None, Reason.TOO_LARGE):
        rules = Protego.parse(response.body[:ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        named = (
            urljoin(url, name) if name.startswith("/") and "[" not in name else name
            for name in rules.sitemaps
        )
        return Robots(rules, sitemaps=tuple(named))
    if response.reason in (Reason.GONE, Reason.DENIED):
        return Robots()
    # Where no answer came, the cause says more than the file's name does.
    reason = Reason.ROBOTS_DOWN if response.status else response.reason
    return Robots(failure=Response(reason=reason, detail=response.detail))


def header_directives(values: list[str]) -> set[str]:
    """The directives of X-Robots-Tag headers, without those addressed to other robots."""
    directives = set()
    for value in values:
        for_us = True
        for part in value.lower().split(","):
            name, colon, rest = map(str.strip, part.partition(":"))
            if colon and name not in _VALUED_DIRECTIVES and " " not in name:
                for_us, name = name in (ROBOT_NAME, "*"), rest
            if for_us:
                directives.update(name.split())
    return directives
