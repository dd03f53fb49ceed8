"""The cookies and headers that sites ask for. They are secrets, so no message here repeats one."""

import os
import re
import time
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pagekin.core.errors import InputError
from pagekin.core.urls import host_of, normalise_url
from pagekin.crawler.frontier.scope import is_usable, origin_of, site_key
from pagekin.crawler.html.decoding import decode_file

VARIABLE = "PAGEKIN_LOGIN"
_HEADER_LINE = re.compile(r"(\S+)(?:\s+([\w!#$%&'*+.^`|~-]+):[ \t]*([^\0-\x08\n-\x1f\x7f]+))?", re.ASCII)
# The format of cookies.txt: domain, subdomains too, path, https only, expiry, name and value.
_COOKIE_LINE = re.compile(
    r"(?:#HttpOnly_)?\.?([^#\s]+)\t(TRUE|FALSE)\t(\S*)\t(TRUE|FALSE)\t(\d{0,20})\S*\t([^\0-\x1f]*)\t?([^\0-\x1f]*)"
)
_OWN_HEADERS = ("host", "accept-encoding", "content-length", "if-none-match", "if-modified-since", "range")
_LOGOUT = re.compile(
    r"[/=](?:(?:do|user)[-_]?)?(?:log|login|sign)[-_]?o(?:ut|ff)(?:\.(?!html?)\w+)?(?:[/?&;]|$)",
    re.IGNORECASE,
)


class Cookie(NamedTuple):
    name: str
    value: str
    path: str = "/"
    https_only: bool = False


@dataclass(repr=False)
class Login:
    """What one site is sent. It is empty if the site is said to need none."""

    https_only: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[Cookie] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.headers or self.cookies)

    def cookies_for(self, url: str) -> dict[str, str]:
        path = url.removeprefix(origin_of(url)).partition("?")[0] + "/"
        return {
            cookie.name: cookie.value
            for cookie in self.cookies
            if path.startswith(cookie.path.rstrip("/") + "/") and (_is_https(url) or not cookie.https_only)
        }


@dataclass(repr=False)
class Logins:
    by_site: dict[str, Login] = field(default_factory=dict)
    by_domain: dict[str, list[Cookie]] = field(default_factory=dict)  # a first dot takes in subdomains

    def of(self, url: str) -> Login | None:
        """The login that may go with a request for this URL."""
        login = self.by_site.get(site_key(url))
        return login if login and (_is_https(url) or not login.https_only) else None

    def would_end(self, url: str) -> bool:
        """Whether asking for this URL would probably log the crawl out."""
        return self.of(url) is not None and _LOGOUT.search(url.removeprefix(origin_of(url))) is not None

    def for_crawl(self, named_urls: Iterable[str]) -> "Logins":
        """Gives a browser's cookies to the sites of these URLs alone, and keeps those on https off http."""
        by_site = deepcopy(self.by_site)
        origins = set(map(origin_of, named_urls)) if by_site or self.by_domain else set()
        for origin in origins:
            labels = host_of(origin).split(".")
            domains = [*("." + ".".join(labels[n:]) for n in reversed(range(len(labels)))), ".".join(labels)]
            if cookies := [cookie for domain in domains for cookie in self.by_domain.get(domain, ())]:
                by_site.setdefault(site_key(origin), Login()).cookies[:0] = cookies
        for site in by_site.keys() & map(site_key, filter(_is_https, origins)):
            by_site[site].https_only = True
        return Logins(by_site)


def read_logins(file: Path | None) -> Logins:
    """From the environment and the file."""
    logins = Logins()
    for place, line in _lines(file):
        if found := _COOKIE_LINE.fullmatch(line):
            domain, subdomains, path, secure, expiry, name, value = found.groups()
            if not 0 < int(expiry or 0) < time.time():
                key = ("." if subdomains == "TRUE" else "") + domain.lower()
                logins.by_domain.setdefault(key, []).append(Cookie(name, value, path, secure == "TRUE"))
        elif line and not line.startswith("#"):
            _add_header(logins, line, place)
    return logins


def _lines(file: Path | None) -> Iterable[tuple[str, str]]:
    texts = {VARIABLE: os.environ.get(VARIABLE, "")}
    try:
        if file:
            texts[str(file)] = decode_file(file.read_bytes())[0]
    except OSError as error:
        # Its name is left out, for it may be a cookie that was given in place of a file.
        raise InputError(f"Cannot read the file given to --login: {error.strerror}.") from None
    for name, text in texts.items():
        yield from ((f"{name} line {n}", line.strip()) for n, line in enumerate(text.splitlines(), 1))


def _add_header(logins: Logins, line: str, place: str) -> None:
    found = _HEADER_LINE.fullmatch(line)
    if not (found and is_usable(url := normalise_url(found[1]))):
        raise InputError(
            f"{place} cannot be read. Write the site's address and then one header, as in "
            "`https://example.com Cookie: session=VALUE`, or give a browser's cookies.txt."
        )
    login = logins.by_site.setdefault(site_key(url), Login())
    login.https_only |= _is_https(url)
    name, value = found[2], found[3]
    if name and name.lower() in _OWN_HEADERS:
        raise InputError(f"{place} sets {name}, which the crawler sets itself. Remove that line.")
    if name and name.lower() == "cookie":
        pairs = (pair.strip().partition("=") for pair in value.split(";"))
        login.cookies += [Cookie(key, text) for key, _, text in pairs if key]
    elif name:
        login.headers[name.title()] = value


def _is_https(url: str) -> bool:
    return url.startswith("https:")
