"""An element's text, and its size."""

import re
from itertools import islice

from lxml import etree

from pagekin.crawler.html.tree import Element

_WRAP_IN_HAN = re.compile(r"(?<=[\u3001-\u9fff\uff01-\uff5e])[ \t\r]*\n\s*(?=[\u3001-\u9fff\uff01-\uff5e])")
_UNSEEN = re.compile(r"[\0-\x1f\x7f-\x9f\xad\u200b\ufeff\ufffe\uffff]")
_UNSEEN_IN_CODE = re.compile(rf"(?!\t){_UNSEEN.pattern}")


def squeeze(text: str) -> str:
    """One space for each run of white space, but none where the source wraps a Chinese sentence."""
    text = text.strip()
    if "\n" in text and not text.isascii():
        text = _WRAP_IN_HAN.sub("", text)
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_UNSEEN.sub("", text).split())


def keep_indents(text: str) -> str:
    """Preformatted text without its empty lines."""
    lines = (line if line.isprintable() else _UNSEEN_IN_CODE.sub("", line) for line in text.splitlines())
    return "\n".join(filter(None, (line.replace("\xa0", " ").rstrip() for line in lines)))


def opening_text(element: Element, chars: int) -> str:
    """The start of an element's text, which is quick to read however much the element holds."""
    return squeeze("".join(islice(element.itertext(), 10))[: 20 * chars])[:chars]


def all_text(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def text_bytes(element: Element) -> int:
    """The size of the text without its white space."""
    text = etree.tostring(element, method="text", encoding="utf-8", with_tail=False)
    return len(text.translate(None, b" \t\r\n"))


def link_bytes(element: Element) -> int:
    if element.tag == "a" or next(element.iterancestors("a"), None) is not None:
        return text_bytes(element)
    size, walk = 0, etree.iterwalk(element, events=("start",), tag="a")
    for _, link in walk:
        size += text_bytes(link)
        walk.skip_subtree()
    return size
