"""From text to an lxml tree that holds all of the page, within stated limits."""

import re
import warnings
from itertools import islice
from typing import TypeAlias

from lxml import etree

from pagekin.core.errors import InputError

Element: TypeAlias = etree._Element

MAX_TAGS = 500_000
MAX_DEPTH = 5_000
MAX_DEEP_TAGS = 20_000  # nested deeper than `DEEP`: each costs a parser time in proportion to its depth
DEEP = 1_000
MAX_ATTRIBUTES = 1_000  # on one tag: libxml2 takes quadratic time over them
REMEDY = "split or simplify the page, or give its text instead"

_KEPT_DEPTH = 200  # of a page that is too deep for lxml; wrappers below this are dissolved
_ALWAYS_QUICK_WORDS = 1 << 16  # markup with fewer is soon parsed, whatever it holds
_IS_WORD_BYTE = bytes(byte not in b" \t\r\n\f/>\"'" for byte in range(256))
_MOST_REMOVED = 200
_NOFRAMES = re.compile(r"(</?)noframes", re.IGNORECASE)
_HEAD_TAGS = frozenset(["title", "meta", "link", "base", "script", "style", "noscript", "template"])


def build_tree(html: str | bytes) -> Element:
    """The `html` element of text or sound UTF-8. Its one `body` holds all that a browser would show."""
    markup = (html if isinstance(html, bytes) else html.encode(errors="ignore")).replace(b"\0", b"")
    if len(markup) > 4 * _ALWAYS_QUICK_WORDS and _count_words(markup) > _ALWAYS_QUICK_WORDS:
        etree.fromstring(markup, _parser(_LimitChecker()))
    parser = _parser()
    root = etree.fromstring(markup, parser)
    if parser.error_log.filter_from_fatals():
        etree.fromstring(markup, _parser(_LimitChecker()))
        root = etree.fromstring(_flattened(markup), _parser())
    if root is None:
        root = etree.Element("html")
    if next(root.iter("noframes"), None) is not None:
        # Its content is parsed as raw text, yet it is all that a page of frames says.
        return build_tree(_NOFRAMES.sub(r"\1noscript", markup.decode()))
    return _gather_body(root)


def remove(root: Element, *tags: str) -> None:
    """Takes out these elements with what they hold."""
    if next(islice(root.iter(*tags), _MOST_REMOVED, None), None) is None:
        etree.strip_elements(root, *tags, with_tail=False)
    else:  # lxml would join the pieces of text between them in quadratic time, so they stay, but empty
        for element in reversed(list(root.iter(*tags))):
            element.clear(keep_tail=True)


def _count_words(markup: bytes) -> int:
    """A quick upper bound on the number of tags and attributes."""
    import numpy as np

    in_word = np.frombuffer(markup.translate(_IS_WORD_BYTE), bool)
    return int(np.count_nonzero(in_word[:-1] > in_word[1:]))


def _parser(target: object = None) -> etree.HTMLParser:
    return etree.HTMLParser(
        encoding="utf-8",
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,  # before libxml2 2.14, Word's `<?xml:namespace ... />` became a node amid the text
        collect_ids=False,
        target=target,
    )


class _LimitChecker:
    """A parser target that builds nothing, and stops at the first limit passed."""

    def __init__(self) -> None:
        self.tags = self.deep_tags = self.depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.tags += 1
        self.depth += 1
        self.deep_tags += self.depth > DEEP
        if self.tags > MAX_TAGS:
            raise InputError(f"the page has more than {MAX_TAGS:,} tags; {REMEDY}")
        if self.depth > MAX_DEPTH:
            raise InputError(f"the page nests tags more than {MAX_DEPTH:,} deep; {REMEDY}")
        if self.deep_tags > MAX_DEEP_TAGS:
            raise InputError(f"the page nests more than {MAX_DEEP_TAGS:,} tags over {DEEP:,} deep; {REMEDY}")
        if len(attributes) > MAX_ATTRIBUTES:
            raise InputError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes; {REMEDY}")

    def end(self, tag: str) -> None:
        self.depth -= 1

    def close(self) -> None:
        pass


def _flattened(markup: bytes) -> bytes:
    """The same page, shallow enough for lxml. BeautifulSoup's tree has no bound on depth."""
    from bs4 import BeautifulSoup

    with warnings.catch_warnings(action="ignore"):  # its advice on XML is for programmers
        soup = BeautifulSoup(markup.decode(), "lxml")
    depths = {id(soup): 0}
    tags = soup.find_all(True)
    grandparents = {id(tag.parent.parent) for tag in tags if tag.parent}
    for tag in tags:
        depths[id(tag)] = depths[id(tag.parent)] + 1
        if depths[id(tag)] > _KEPT_DEPTH and id(tag) in grandparents:
            tag.name = "br"  # parts the text as before, but holds nothing
    return soup.encode()


def _gather_body(root: Element) -> Element:
    """libxml2 leaves content in the head, after the body and after `</html>`; browsers show it all."""
    body = next(root.iterchildren("body"), None)
    if body is None:
        body = etree.SubElement(root, "body")
    for element in reversed([el for head in root.iterchildren("head") for el in head]):
        if element.tag not in _HEAD_TAGS:
            body.insert(0, element)
    if body.tail and not body.tail.isspace():
        body.tag = "div"  # it takes its tail along into the new body
        body.attrib.clear()
        body = etree.SubElement(root, "body")
    body.extend([el for el in root if el is not body and el.tag != "head"])
    for later_root in list(root.itersiblings()):
        later_root.tag = "div"
        body.append(later_root)
    return root
