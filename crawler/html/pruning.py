"""Whether an element with a doubtful name is left out. Names mislead, so its size and place have a say."""

from pagekin.crawler.html.furniture import ASIDE, DETAIL, HIDDEN, PLAIN
from pagekin.crawler.html.text import link_bytes, text_bytes
from pagekin.crawler.html.tree import Element

_DETAIL_BYTES = 400
_NOTE_BYTES = range(80, 8_000)
_WRAPPER_SHARE = 0.4  # of the page's text
_PROSE_WRAPPER_SHARE = 0.15
_FEW_LINKS = 0.3  # as a share of an element's text
_MAX_NESTED = 10  # spared elements within one another: each costs a pass over its text


class Pruner:
    def __init__(self, body: Element) -> None:
        self._page_bytes = text_bytes(body)
        self._nesting: dict[Element, int] = {}
        self._gave_up = False
        # What surrounds the top heading or `main` is never furniture.
        self._spine = {body}
        for element in (next(body.iter(tag), body) for tag in ("h1", "main")):
            self._spine.update([element, *element.iterancestors()])

    def holds_headline(self, element: Element) -> bool:
        return element in self._spine

    def judge(self, element: Element, kind: int, after_prose: bool) -> int | None:
        """None to leave the element out, else the doubt that remains."""
        if element in self._spine and (kind != HIDDEN or element.tag == "body"):
            return PLAIN
        if self._gave_up or (kind == DETAIL and element.tag == "article"):
            return PLAIN if kind == DETAIL else kind
        size = text_bytes(element)
        if kind == ASIDE and after_prose and size in _NOTE_BYTES and _has_few_links(element, size):
            return self._spare(element, PLAIN)  # books and manuals set their notes aside
        if size <= _DETAIL_BYTES:
            return None
        if kind == DETAIL:
            return self._spare(element, PLAIN)
        return self._spare(element, kind) if self._may_wrap_content(element, size) else None

    def _may_wrap_content(self, element: Element, size: int) -> bool:
        if size < _PROSE_WRAPPER_SHARE * self._page_bytes:
            return False
        return size > _WRAPPER_SHARE * self._page_bytes or _has_few_links(element, size)

    def _spare(self, element: Element, doubt: int) -> int:
        nesting = self._nesting
        nesting[element] = 1 + next((nesting[el] for el in element.iterancestors() if el in nesting), 0)
        self._gave_up = nesting[element] > _MAX_NESTED
        return doubt


def _has_few_links(element: Element, size: int) -> bool:
    return link_bytes(element) < _FEW_LINKS * size
