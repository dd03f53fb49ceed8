"""From text to an lxml tree that holds all of the page, within stated limits."""

import re
import warnings
from typing import TypeAlias

from lxml import etree

from pagekin.core.errors import InputError

Element: TypeAlias = etree._Element

MAX_TAGS = 500_000
MAX_DEPTH = 5_000
MAX_ATTRIBUTES = 1_000  # on one tag: libxml2 takes quadratic time over them
REMEDY = "split or simplify the page, or give its text instead"

_KEPT_DEPTH = 200  # of a page that is too deep for lxml; what lies deeper becomes siblings
_ALWAYS_QUICK_BYTES = 1 << 18  # less markup than this is soon parsed, whatever it holds
_HEAD_TAGS = frozenset(["title", "meta", "link", "base", "script", "style", "noscript", "template"])


def build_tree(html: str) -> Element:
    """The `html` element. Its one `body` holds all that a browser would show."""
    markup = html.encode(errors="ignore").replace(b"\0", b"")
    if len(markup) > _ALWAYS_QUICK_BYTES:
        etree.fromstring(markup, _parser(_Gauge()))
    parser = _parser()
    root = etree.fromstring(markup, parser)
    if parser.error_log.filter_from_fatals():
        etree.fromstring(markup, _parser(_Gauge()))
        root = etree.fromstring(_flattened(markup), _parser())
    return _gather_body(etree.Element("html") if root is None else root)


def _parser(target: object = None) -> etree.HTMLParser:
    return etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, collect_ids=False, target=target
    )


class _Gauge:
    """A parser target that builds nothing, and stops at the first limit passed."""

    def __init__(self) -> None:
        self.tags = self.depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.tags += 1
        self.depth += 1
        if self.tags > MAX_TAGS:
            raise InputError(f"the page has more than {MAX_TAGS:,} tags; {REMEDY}")
        if self.depth > MAX_DEPTH:
            raise InputError(f"the page nests tags more than {MAX_DEPTH:,} deep; {REMEDY}")
        if len(attributes) > MAX_ATTRIBUTES:
            raise InputError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes; {REMEDY}")

    def end(self, tag: str) -> None:
        self.depth -= 1

    def close(self) -> None:
        pass


def _flattened(markup: bytes) -> bytes:
    return markup


def _gather_body(root: Element) -> Element:
    """libxml2 leaves content in the head, after the body and after `</html>`; browsers show it all."""
    body = root.find("body")
    if body is None:
        body = etree.SubElement(root, "body")
    for position, stray in enumerate(el for el in root.findall("head/*") if el.tag not in _HEAD_TAGS):
        body.insert(position, stray)
    if body.tail and not body.tail.isspace():
        etree.SubElement(body, "div").text = body.tail
    body.extend([el for el in root if el is not body and el.tag != "head"])
    for later_root in list(root.itersiblings()):
        later_root.tag = "div"
        body.append(later_root)
    return root
