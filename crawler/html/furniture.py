"""What an element's names say about it: page furniture, readers' comments, or nothing."""

import re
from functools import lru_cache

from pagekin.crawler.html.tree import Element

# In rising order of doubt that the element is content. Plain numbers: the walk tests them for every element.
PLAIN, COMMENTS, DETAIL, ASIDE, FURNITURE, HIDDEN = range(6)

KIND_OF_TAG = {
    **dict.fromkeys(["nav", "footer", "dialog", "noscript", "figcaption"], FURNITURE),
    **dict.fromkeys(["header", "button", "label"], DETAIL),
    "aside": ASIDE,
}
TELLING_ATTRIBUTES = frozenset(["id", "role", "style", "hidden"])  # beside `class`
_ANCHOR_TAGS = frozenset(["section", "dt", "a", "h1", "h2", "h3", "h4", "h5", "h6"])
_FURNITURE_ROLES = frozenset(
    ["navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog", "toolbar"]
)

# Whole regions of a page.
_FURNITURE_WORDS = re.compile(
    r"""
    foot(?!note|ball|print)|crumb|cookie|consent|gdpr|newsletter|advert|recommend|related
    |popular|trending|toolbar|pagination|popup|modal|tooltip|dropdown|signature|disclaimer|masthead|navigation
    |(?:nav|menu)(?:s|bar)?\b|\bnav|\bmenu(?!choice|selection|item)
    """,
    re.VERBOSE,
)
# Small things beside the text. Content often has these words too, so they count only on small elements.
_DETAIL_WORDS = re.compile(
    r"""
    copyright|subscri|sponsor|promo|social|share|sharing|login|sign\ ?up|byline|caption|qrcode|headerlink
    |user\ ?info|profile
    |\b(?:ads?|announcements?|side|banner|tags|meta|author|credits?|pager|btn|buttons?|skip|hot|rank|bio
        |tools?|actions|controls|avatar|date|time|timestamp|prev|next|more|statement|tip|rating
        |votes?|badges?)\b
    """,
    re.VERBOSE,
)
_COMMENT_WORDS = re.compile(r"comment(?!ary)|disqus|pinglun")
_CONTENT_NAME = re.compile(
    r"(?:article|post|entry|story|message|comment|reply|answer)[-_]*(?:body|content|text)", re.IGNORECASE
)
_MANY_NAMES = 5  # so many are generated from the content's tags and state, and one may match by chance
_HIDDEN_NAMES = frozenset(["hidden", "hide", "sr-only", "visually-hidden", "screen-reader-text"])
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# "has-sidebar" and "tag-social-media" describe the content, and name no part of the page.
_DESCRIPTIVE = re.compile(r"(?:has|with|no|is|tag|category|module)[-_]|.*(?:embed|[-_](?:with|has|no)[-_])")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
NAME_CHARS = 200  # read no more of an attribute than this


@lru_cache(maxsize=1 << 14)
def _kind_of_name(name: str) -> int:
    if name in _HIDDEN_NAMES:
        return HIDDEN
    if _DESCRIPTIVE.match(name):
        return PLAIN
    words = " ".join(_WORDS.findall(name)).lower()
    if _FURNITURE_WORDS.search(words):
        return FURNITURE
    if "sidebar" in words.replace(" ", ""):
        return ASIDE
    if _DETAIL_WORDS.search(words):
        return DETAIL
    return COMMENTS if _COMMENT_WORDS.search(words) else PLAIN


@lru_cache(maxsize=1 << 14)
def kind_of_names(names: str) -> int:
    """What a `class` or `id` attribute says."""
    each = names.split()
    kinds = set(map(_kind_of_name, each))
    if any(map(_CONTENT_NAME.fullmatch, each)):
        kinds -= {DETAIL, ASIDE, FURNITURE}
    elif len(each) > _MANY_NAMES:
        kinds.discard(DETAIL)
    return max(kinds, default=PLAIN)


def kind_of_attribute(element: Element, name: str) -> int:
    """What one of `TELLING_ATTRIBUTES` says."""
    value = element.get(name)
    if name == "id":
        # Manuals make ids from headings and function names, such as "cookie-objects" and "tk.Menu".
        return PLAIN if element.tag in _ANCHOR_TAGS else kind_of_names(value[:NAME_CHARS])
    if name == "role":
        return FURNITURE if value in _FURNITURE_ROLES else PLAIN
    return HIDDEN if name == "hidden" or _HIDDEN_STYLE.search(value) else PLAIN
