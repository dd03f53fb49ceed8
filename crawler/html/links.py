"""A page's links, resolved as a browser resolves them."""

import re
from urllib.parse import quote

from pagekin.core.page import Link
from pagekin.core.urls import join_url
from pagekin.crawler.html.text import all_text, squeeze
from pagekin.crawler.html.tree import Element

MAX_URL_CHARS = 8_000  # servers refuse longer ones
MAX_ANCHOR_CHARS = 100  # a link around a whole teaser says what it leads to in its first words

_WEB = ("http://", "https://")
_HAS_HOST = re.compile(r"https?://(?:\[[\w:.]+\]|[^\s/?#\[])")
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
# Addresses that joining would only append to the base: no dot segments, empty segments or odd characters.
_SEGMENTS = r"(?:[\w~%+,=@-][\w~%+,=@.-]*+(?:/|(?=\?)|\Z))*+(?:\?[!-~]+)?"
_SIMPLE = re.compile(rf"(?:(https?://[\w.-]+(?::\d+)?(?:/|\Z))|(/)|((?:\.\./)*+)){_SEGMENTS}", re.ASCII)
_NON_ASCII = re.compile(r"[^\0-\x7f]+")
_NOT_FOR_QUERIES = ("utf", "replacement", "x-user-defined")
_EDGE = "".join(map(chr, range(0x21)))
_BREAKS = str.maketrans("", "", "\t\r\n")


class Resolver:
    """Turns the addresses written in one page into http(s) URLs without fragments, or "" if it cannot.

    With no URL and no `<base>`, relative addresses stay as written.
    """

    def __init__(self, root: Element, url: str, encoding: str) -> None:
        self._encoding = "utf-8" if encoding.startswith(_NOT_FOR_QUERIES) else encoding
        self._prefixes: dict[str, str] = {}
        self._base = url.partition("#")[0]
        declared = next((base.get("href") for base in root.iter("base") if base.get("href")), "")
        based = self.resolve(declared)
        if based.startswith(_WEB):
            self._base = based
            self._prefixes.clear()

    def resolve(self, address: str) -> str:
        address = address.partition("#")[0].strip(_EDGE)
        if not self._base and not _SCHEME.match(address):
            return address.translate(_BREAKS)
        simple = _SIMPLE.fullmatch(address)
        if simple and simple[1]:
            url = address
        elif simple and address and address[0] != "?":
            # Joining is slow, so it sees only each distinct "/" or "../" that a page uses.
            lead = simple[2] or simple[3]
            if lead not in self._prefixes:
                self._prefixes[lead] = self._join(lead + "x")[:-1]
            url = self._prefixes[lead] and self._prefixes[lead] + address[len(lead) :]
        else:
            url = self._join(self._as_sent(address))
        return url if url.startswith(_WEB) and len(url) <= MAX_URL_CHARS else ""

    def _as_sent(self, address: str) -> str:
        path, mark, query = address.translate(_BREAKS).partition("?")
        return path.replace("\\", "/") + mark + _NON_ASCII.sub(self._escape, query)

    def _escape(self, run: re.Match[str]) -> str:
        return quote(run[0], encoding=self._encoding, errors="xmlcharrefreplace")

    def _join(self, address: str) -> str:
        url = join_url(self._base, address)
        return url if _HAS_HOST.match(url) else ""


def find_links(root: Element, resolver: Resolver) -> list[Link]:
    """Links and frames in page order, without those marked nofollow. Each wording of one counts once."""
    written: dict[Link, None] = {}
    for element in root.iter("a", "area", "frame", "iframe"):
        tag = element.tag
        address = element.get("src" if tag.endswith("frame") else "href")
        if address is not None and "nofollow" not in element.get("rel", "").lower():
            address = address.partition("#")[0]
            written[address, _anchor_text(element) if address and tag[0] == "a" else ""] = None
    urls = {address: resolver.resolve(address) for address in {address for address, _ in written}}
    return list({(url, text): None for address, text in written if (url := urls[address])})


def _anchor_text(link: Element) -> str:
    """What the link shows, or else what its picture or tooltip says."""
    # A link that was never closed holds the later ones, and their text is not its own.
    text = all_text(link) if len(link) and next(link.iterdescendants("a"), None) is None else link.text
    if not text or text.isspace():
        picture = next(link.iterchildren("img"), link)
        text = picture.get("alt") or link.get("title") or ""
    return squeeze(text.lstrip()[: 10 * MAX_ANCHOR_CHARS])[:MAX_ANCHOR_CHARS]
