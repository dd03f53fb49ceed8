"""Why a URL was not stored. The values are JSON keys, and part of the stored format."""

from enum import StrEnum


class Reason(StrEnum):
    OFF_SITE = "off_site"
    EXCLUDED = "excluded"
    TOO_DEEP = "too_deep"
    TRAP = "trap"
    LOGOUT = "logout"
    BAD_URL = "bad_url"
    NOT_HTML = "not_html"
    ROBOTS = "robots_disallowed"
    NOINDEX = "noindex"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"
    DUPLICATE = "duplicate"
    EMPTY = "empty"
    GONE = "not_found"
    DENIED = "http_error"
    REDIRECT_LOOP = "redirect_loop"
    TOO_LARGE = "too_large"
    UNREADABLE = "unreadable"
    PRIVATE = "private_address"
    ROBOTS_DOWN = "robots_unavailable"
    SERVER_ERROR = "server_error"
    BUSY = "server_busy"
    TIMEOUT = "timeout"
    CONNECTION = "connection_failed"
    CERTIFICATE = "bad_certificate"

    @property
    def phrase(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Reason.OFF_SITE: "on another site",
    Reason.EXCLUDED: "left out by --include or --exclude",
    Reason.TOO_DEEP: "beyond --depth",
    Reason.TRAP: "in a trap, such as an endless calendar",
    Reason.LOGOUT: "left out, since it would end the login",
    Reason.BAD_URL: "not a usable http or https URL",
    Reason.NOT_HTML: "not HTML",
    Reason.ROBOTS: "disallowed by robots.txt",
    Reason.NOINDEX: "marked noindex",
    Reason.REDIRECT: "redirected",
    Reason.SITEMAP: "read as a sitemap",
    Reason.DUPLICATE: "a duplicate of a stored page",
    Reason.EMPTY: "without text",
    Reason.GONE: "not found",
    Reason.DENIED: "refused by the server",
    Reason.REDIRECT_LOOP: "redirected too often",
    Reason.TOO_LARGE: "too large",
    Reason.UNREADABLE: "unreadable",
    Reason.PRIVATE: "at a private address",
    Reason.ROBOTS_DOWN: "not fetched, since robots.txt could not be read",
    Reason.SERVER_ERROR: "answered with a server error",
    Reason.BUSY: "put off by the server",
    Reason.TIMEOUT: "timed out",
    Reason.CONNECTION: "lost to a failed connection",
    Reason.CERTIFICATE: "behind a certificate that cannot be verified",
}

# The site as a whole is in trouble, and asking for more would not help.
SITE_TROUBLE = frozenset({Reason.BUSY, Reason.TIMEOUT, Reason.CONNECTION})
WORTH_RETRYING = SITE_TROUBLE | {Reason.SERVER_ERROR}
_PASSING_FAULTS = WORTH_RETRYING | {Reason.ROBOTS_DOWN, Reason.CERTIFICATE, Reason.PRIVATE, Reason.DENIED}
TRIED_NEXT_RUN = _PASSING_FAULTS | {Reason.ROBOTS}
FAULTS = _PASSING_FAULTS | {Reason.GONE, Reason.REDIRECT_LOOP, Reason.TOO_LARGE, Reason.UNREADABLE}


def explain(reason: Reason, detail: str) -> str:
    """A sentence on one URL. The detail may come from a server, so control characters are left out."""
    detail = "".join(filter(str.isprintable, detail[:300]))
    return f"{reason.phrase[0].upper()}{reason.phrase[1:]}{f' ({detail})' if detail else ''}."
