"""Tells boilerplate, such as menus and footers, from content: by names, then by size and place."""

import re
from functools import lru_cache

from pagekin.crawler.html.text import link_bytes, text_bytes
from pagekin.crawler.html.tree import Element

# The kinds of element, from the most likely to be content to the least. An enum would slow the walk.
PLAIN, COMMENTS, WIDGET, ASIDE, BOILERPLATE, HIDDEN = range(6)

KIND_OF_TAG = {
    **dict.fromkeys(["nav", "footer", "dialog", "noscript", "figcaption"], BOILERPLATE),
    **dict.fromkeys(["header", "button", "label"], WIDGET),
    "aside": ASIDE,
}
HINT_ATTRIBUTES = frozenset(["id", "role", "style", "hidden"])  # beside `class`
_ANCHOR_TAGS = frozenset(["section", "dt", "a", "h1", "h2", "h3", "h4", "h5", "h6"])
_BOILERPLATE_ROLES = frozenset(
    ["navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog", "toolbar"]
)

# Whole regions of a page.
_BOILERPLATE_WORDS = re.compile(
    r"""
    foot(?!note|ball|print)|crumb|cookie|consent|gdpr|newsletter|advert|recommend|related
    |popular|trending|toolbar|pagination|popup|modal|tooltip|dropdown|signature|disclaimer|masthead|navigation
    |(?:nav|menu)(?:s|bar)?\b|\bnav|\bmenu(?!choice|selection|item)
    """,
    re.VERBOSE,
)
# Widgets: small things beside the text. Content has these words too, so only small elements count.
_WIDGET_WORDS = re.compile(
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

_WIDGET_BYTES = 400
_NOTE_BYTES = range(80, 8_000)
_WRAPPER_SHARE = 0.4  # of the page's text
_PROSE_WRAPPER_SHARE = 0.15
_FEW_LINKS = 0.3  # as a share of an element's text
_MAX_NESTED = 10  # kept elements within one another: each costs a pass over its text


@lru_cache(maxsize=1 << 14)
def _kind_of_name(name: str) -> int:
    if name in _HIDDEN_NAMES:
        return HIDDEN
    if _DESCRIPTIVE.match(name):
        return PLAIN
    words = " ".join(_WORDS.findall(name)).lower()
    if _BOILERPLATE_WORDS.search(words):
        return BOILERPLATE
    if "sidebar" in words.replace(" ", ""):
        return ASIDE
    if _WIDGET_WORDS.search(words):
        return WIDGET
    return COMMENTS if _COMMENT_WORDS.search(words) else PLAIN


@lru_cache(maxsize=1 << 14)
def kind_of_names(names: str) -> int:
    """What a `class` or `id` attribute says."""
    each = names.split()
    kinds = set(map(_kind_of_name, each))
    if any(map(_CONTENT_NAME.fullmatch, each)):
        kinds -= {WIDGET, ASIDE, BOILERPLATE}
    elif len(each) > _MANY_NAMES:
        kinds.discard(WIDGET)
    return max(kinds, default=PLAIN)


def kind_of_attribute(element: Element, name: str) -> int:
    """What one of `HINT_ATTRIBUTES` says."""
    value = element.get(name)
    if name == "id":
        # Manuals make ids from headings and function names, such as "cookie-objects" and "tk.Menu".
        return PLAIN if element.tag in _ANCHOR_TAGS else kind_of_names(value[:NAME_CHARS])
    if name == "role":
        return BOILERPLATE if value in _BOILERPLATE_ROLES else PLAIN
    return HIDDEN if name == "hidden" or _HIDDEN_STYLE.search(value) else PLAIN


def is_hidden(element: Element) -> bool:
    kinds = [kind_of_attribute(element, name) for name in HINT_ATTRIBUTES.intersection(element.keys())]
    return HIDDEN in (kind_of_names(element.get("class", "")[:NAME_CHARS]), *kinds)


class Pruner:
    """Decides whether an element that is named like boilerplate is left out, since names can mislead."""

    def __init__(self, body: Element) -> None:
        self._page_bytes = text_bytes(body)
        self._nesting: dict[Element, int] = {}
        self._gave_up = False
        # What surrounds the top heading or `main` is never boilerplate.
        self._around_headline = {body}
        for element in (next(body.iter(tag), body) for tag in ("h1", "main")):
            self._around_headline.update([element, *element.iterancestors()])

    def holds_headline(self, element: Element) -> bool:
        return element in self._around_headline

    def kind_if_kept(self, element: Element, kind: int, after_prose: bool) -> int | None:
        """None to leave the element out, else the kind that it keeps."""
        if element in self._around_headline and (kind != HIDDEN or element.tag == "body"):
            return PLAIN
        if self._gave_up or (kind == WIDGET and element.tag == "article"):
            return PLAIN if kind == WIDGET else kind
        size = text_bytes(element)
        if kind == ASIDE and after_prose and size in _NOTE_BYTES and _has_few_links(element, size):
            return self._keep(element, PLAIN)  # books and manuals set their notes aside
        if size <= _WIDGET_BYTES:
            return None
        if kind == WIDGET:
            return self._keep(element, PLAIN)
        return self._keep(element, kind) if self._may_wrap_content(element, size) else None

    def _may_wrap_content(self, element: Element, size: int) -> bool:
        if size < _PROSE_WRAPPER_SHARE * self._page_bytes:
            return False
        return size > _WRAPPER_SHARE * self._page_bytes or _has_few_links(element, size)

    def _keep(self, element: Element, kind: int) -> int:
        nesting = self._nesting
        nesting[element] = 1 + next((nesting[el] for el in element.iterancestors() if el in nesting), 0)
        self._gave_up = nesting[element] > _MAX_NESTED
        return kind


def _has_few_links(element: Element, size: int) -> bool:
    return link_bytes(element) < _FEW_LINKS * size
