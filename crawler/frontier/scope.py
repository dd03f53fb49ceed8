"""Which URLs a crawl may ask for. Links, redirects and sitemap entries all pass here."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from pagekin.core.urls import is_url, normalise_url
from pagekin.crawler.frontier.traps import is_trap
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Kind, Visit

MAX_REDIRECTS = 10
_USABLE = re.compile(r"https?://(?:[a-z0-9_.-]{1,253}|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/.{0,8000}", re.ASCII)
_OTHER_FILE = re.compile(
    r"\.(?:7z|apk|avi|bmp|bz2|css|deb|dmg|docx?|epub|exe|flv|gif|gz|ico|iso|jpe?g|mkv|mov|mp[34]|msi|ogg|pdf"
    r"|png|pptx?|rar|rpm|svg|tar|tgz|tiff?|ttf|wav|web[mp]|wmv|woff2?|xlsx?|xz|zip)\Z",
    re.IGNORECASE,
)


def is_usable(url: str) -> bool:
    """Whether a normalised URL is http or https, with a plain host and no password."""
    found = _USABLE.fullmatch(url)
    return found is not None and int(found[1] or 0) < 1 << 16


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def site_key(url: str) -> str:
    """A site is a host and port, with or without `www.`, over http or https."""
    return url.partition("://")[2].partition("/")[0].removeprefix("www.")


class Scope:
    def __init__(self, seeds: Iterable[str], options: CrawlOptions) -> None:
        self._options = options
        self._sites = set(map(site_key, seeds))
        self._site_patterns = [
            site_key(normalise_url(site if is_url(site) else "http://" + site))
            for site in options.allow_sites
        ]
        self._include = list(map(re.compile, options.include))
        self._exclude = list(map(re.compile, options.exclude))

    def refusal(self, visit: Visit) -> Reason | None:
        url, options = visit.url, self._options
        if not is_usable(url):
            return Reason.BAD_URL
        if visit.redirects > MAX_REDIRECTS:
            return Reason.REDIRECT_LOOP
        # A site may keep its sitemaps elsewhere. The pages that they list must still be in scope.
        if visit.kind in (Kind.SEED, Kind.LINK) and not self.has_site(site_key(url)):
            return Reason.OFF_SITE
        if any(pattern.search(url) for pattern in self._exclude):
            return Reason.EXCLUDED
        if visit.kind is not Kind.LINK:  # a seed need not match --include, for it leads to what does
            return None
        if self._include and not any(pattern.search(url) for pattern in self._include):
            return Reason.EXCLUDED
        if "?" not in url and _OTHER_FILE.search(url[-7:]):
            return Reason.NOT_HTML
        if options.depth is not None and visit.depth > options.depth:
            return Reason.TOO_DEEP
        if not options.follow_traps and is_trap(visit):
            return Reason.TRAP
        return None

    def has_site(self, site: str) -> bool:
        return site in self._sites or any(fnmatchcase(site, pattern) for pattern in self._site_patterns)
