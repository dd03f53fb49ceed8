"""What a site asks of robots: its robots.txt, read as RFC 9309 says."""

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from protego import Protego

from pagekin.core.urls import is_url, join_url
from pagekin.crawler.options import ROBOT_NAME
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Response

ROBOTS_BYTES = 512 * 1024  # the rest is ignored, as the RFC allows
_REDIRECTS = 5
_LIFETIME = 24 * 3600  # seconds
_AGENT = re.compile(rb"\s*user[- ]?agent[\s:]+(?:\*(?=\w))?(\*|[\w-]*)", re.IGNORECASE)
_HIGH_BYTE = re.compile(r"%([89A-Fa-f][0-9A-Fa-f])")
_ASCII = bytes(range(128))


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
        if self.failure or self.rules.can_fetch(_bytewise(url), ROBOT_NAME):
            return self.failure
        return Response(reason=Reason.ROBOTS)


async def read_robots(origin: str, get: Callable[[str], Awaitable[Response]]) -> Robots:
    url = origin + "/robots.txt"
    for _ in range(_REDIRECTS + 1):
        response = await get(url)
        if not is_url(response.location):
            break
        url = response.location
    if response.reason in (None, Reason.TOO_LARGE):
        rules = _parse(response.body[:ROBOTS_BYTES])
        return Robots(rules, sitemaps=tuple(join_url(url, name) for name in rules.sitemaps))
    if response.reason in (Reason.GONE, Reason.DENIED):
        return Robots()
    # Where no answer came, the cause says more than the file's name does.
    reason = Reason.ROBOTS_DOWN if response.status else response.reason
    return Robots(failure=Response(reason=reason, detail=response.detail))


def _parse(body: bytes) -> Protego:
    """Protego takes `Page` for our name and `pagekin/1.0` for another, so names are settled first."""
    lines = []
    for line in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        if agent := _AGENT.match(line):
            name = agent[1].decode().lower()
            lines.append(f"User-agent: {name if name in (ROBOT_NAME, '*') else 'other'}")
        elif line.lstrip().lower().startswith(b"site"):
            lines.append(line.decode(errors="replace"))
        else:
            lines.append(_bytewise(quote(line, _ASCII)))
    return Protego.parse("\n".join(lines))


def _bytewise(text: str) -> str:
    """Protego reads escapes as UTF-8, which makes all GBK paths alike. Escaped twice, they stay bytes."""
    return _HIGH_BYTE.sub(lambda escape: "%25" + escape[1].upper(), text)
