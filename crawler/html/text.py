"""An element's text, and its size."""

import re

from lxml import etree

from pagekin.crawler.html.tree import Element

_WRAP_IN_HAN = re.compile(r"(?<=[\u3001-\u9fff\uff01-\uff5e])[ \t\r]*\n\s*(?=[\u3001-\u9fff\uff01-\uff5e])")
_UNSEEN = re.compile(r"[\0-\x1f\x7f-\x9f\xad\u200b\ufeff\ufffe\uffff]")
_LINK_TEXTS = etree.XPath("descendant::text()[ancestor::a]", smart_strings=False)


def squeeze(text: str) -> str:
    """One space for each run of white space, but none where the source wraps a Chinese sentence."""
    text = text.strip()
    if "\n" in text and not text.isascii():
        text = _WRAP_IN_HAN.sub("", text)
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_UNSEEN.sub("", text).split())


def all_text(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def text_bytes(element: Element) -> int:
    """The size of the text without its white space."""
    text = etree.tostring(element, method="text", encoding="utf-8", with_tail=False)
    return len(text.translate(None, b" \t\r\n"))


def link_bytes(element: Element) -> int:
    return sum(len(text.strip().encode()) for text in _LINK_TEXTS(element))
