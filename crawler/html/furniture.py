"""What an element's names say about it: page furniture, readers' comments, or nothing."""

import re
from functools import lru_cache

# In rising order of doubt that the element is content. Plain numbers: the walk tests them for every element.
PLAIN, COMMENTS, DETAIL, FURNITURE, HIDDEN = range(5)

KIND_OF_TAG = {
    **dict.fromkeys(["nav", "aside", "footer", "dialog", "noscript", "figcaption"], FURNITURE),
    **dict.fromkeys(["header", "button", "label"], DETAIL),
}
FURNITURE_ROLES = frozenset(
    ["navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog", "toolbar"]
)

# Whole regions of a page.
_FURNITURE_WORDS = re.compile(
    r"""
    foot(?!note|ball|print)|side\ ?bar|crumb|cookie|consent|gdpr|newsletter|advert|recommend|related
    |popular|trending|toolbar|pagination|popup|modal|tooltip|dropdown|signature|disclaimer|masthead|navigation
    |(?:nav|menu)(?:s|bar)?\b|\bnav|\bmenu(?!choice|selection|item)
    """,
    re.VERBOSE,
)
# Small things beside the text. Content often has these words too, so they count only on small elements.
_DETAIL_WORDS = re.compile(
    r"""
    copyright|subscri|sponsor|promo|social|share|sharing|login|sign\ ?up|byline|caption|qrcode|headerlink|user\ ?info|profile
    |\b(?:ads?|announcements?|side|banner|tags|meta|author|credits?|pager|btn|buttons?|skip|hot|rank|bio|tools?|actions|controls
        |avatar|sig|date|time|timestamp|editor|edit|prev|next|more|statement|tip|rating|votes?|badges?)\b
    """,
    re.VERBOSE,
)
_COMMENT_WORDS = re.compile(r"comment(?!ary)|disqus|pinglun")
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
    if _DETAIL_WORDS.search(words):
        return DETAIL
    return COMMENTS if _COMMENT_WORDS.search(words) else PLAIN


@lru_cache(maxsize=1 << 14)
def kind_of_names(names: str) -> int:
    """What a `class` or `id` attribute says."""
    return max(map(_kind_of_name, names.split()), default=PLAIN)


def hides(style: str) -> bool:
    return _HIDDEN_STYLE.search(style) is not None
