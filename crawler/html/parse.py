"""From HTML to a page's fields: the one entry to this package."""

from dataclasses import dataclass, field
from urllib.parse import urldefrag, urljoin

from lxml import etree

from pagekin.crawler.html.decoding import decode_file, decode_response


@dataclass(slots=True)
class Parsed:
    title: str = ""  # without the site's name
    text: str = ""  # the main text, a paragraph a line
    headings: str = ""  # one a line
    description: str = ""
    date: str = ""  # YYYY-MM-DD
    canonical: str = ""
    links: list[str] = field(default_factory=list)
    refresh: str = ""  # where a meta refresh leads
    robots: frozenset[str] = frozenset()
    script_count: int = 0


def parse_html(
    html: str | bytes, url: str = "", content_type: str | None = None, *, links: bool = True
) -> Parsed:
    """Read a page. `content_type` is its HTTP header, or None for a saved file."""
    if isinstance(html, bytes):
        html, _ = decode_file(html) if content_type is None else decode_response(html, content_type)
    root = etree.fromstring(html.encode(errors="replace"), etree.HTMLParser(huge_tree=True, encoding="utf-8"))
    if root is None:
        return Parsed()
    parsed = Parsed(
        title=(root.findtext(".//title") or "").strip(), script_count=len(root.findall(".//script"))
    )
    if links:
        base = urljoin(url, "".join(root.xpath("(//base/@href)[1]")))
        found = (urldefrag(urljoin(base, href))[0] for href in root.xpath("//a/@href"))
        parsed.links = list(dict.fromkeys(link for link in found if not url or link.startswith("http")))
    etree.strip_elements(root, "script", "style", "head", "nav", "footer", with_tail=False)
    parsed.text = "\n".join(" ".join(piece.split()) for piece in root.itertext() if piece.strip())
    return parsed
