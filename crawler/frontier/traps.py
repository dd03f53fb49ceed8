"""Ends walks that would never end.

Some traps show in the URL. The others show in pages that say nothing new: each such page raises the trap
score of its links, a page with new words resets it, and a link whose score reaches the limit is not followed.
"""

import re
from collections import Counter

from pagekin.crawler.visit import Visit

TRAP_LIMIT = 120
_CALENDAR_STEP = 10  # so a calendar ends after 12 empty pages
_COPIES_FOLLOWED = 20  # the pages of a long listing can have one main text and different links
_MOST_SEGMENTS = 30
_MOST_PARAMETERS = 20

_CALENDAR = re.compile(
    r"(?<!\d)(?:19|2\d)\d\d[-/]\d\d?(?!\d)|calendar|[?&/](?:cal|date|day|week|month|year)[=/]", re.IGNORECASE
)
_PATH_SESSION = re.compile(r";jsessionid=[^/?]*", re.IGNORECASE)
_TRACKING = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|jsessionid|phpsessid|aspsessionid\w*)=.*"
    r"|(?:s|sid|session_?id)=[0-9a-f]{32}",
    re.IGNORECASE,
)
_MAYBE_SESSION = re.compile(r"[?&;](?:s|\w*(?:sid|sess|token)\w*)=|=(?=[a-z]*\d)[a-z\d]{16}", re.IGNORECASE)


def without_tracking(url: str) -> str:
    """The URL without the session ids and tracking marks that never choose a page."""
    if "=" not in url:
        return url
    path, _, query = _PATH_SESSION.sub("", url).partition("?")
    query = "&".join(part for part in query.split("&") if not _TRACKING.fullmatch(part))
    return f"{path}?{query}" if query else path


def is_trap(visit: Visit) -> bool:
    path, _, query = visit.url.partition("?")
    segments, parameters = path.split("/")[3:], query.split("&")
    if visit.trap_score >= TRAP_LIMIT or len(segments) > _MOST_SEGMENTS or len(parameters) > _MOST_PARAMETERS:
        return True
    names = [part for part in (*segments, *parameters) if part and not part.isdecimal()]
    return len(names) - len(set(names)) > 2 and max(Counter(names).values()) > 3


def trap_score_after(visit: Visit, is_new: bool, copies: int) -> int:
    """The trap score of a page's links. `copies` counts the duplicates of its text so far, if it is one."""
    if copies > _COPIES_FOLLOWED:
        return TRAP_LIMIT
    if is_new:
        return 0
    return visit.trap_score + (_CALENDAR_STEP if _CALENDAR.search(visit.url) else 1)


def may_hold_session(url: str) -> bool:
    """Too loose to act on alone, but on a duplicate page such a link leads only to more duplicates."""
    return _MAYBE_SESSION.search(url) is not None
