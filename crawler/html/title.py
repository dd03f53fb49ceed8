"""A page's own title, without the site's name."""

import re
from itertools import islice

from pagekin.crawler.html.text import all_text, squeeze
from pagekin.crawler.html.tree import Element

_MAX_CHARS = 500
_MAX_HEADINGS = 20
_LONG_BYTES = 40
# A bare hyphen or underscore parts a title only beside Chinese: "COVID-19" and "snake_case" stay whole.
_SEPARATOR = re.compile(
    r"( ?[|｜丨»]+ ?| (?:[-–—·•_]+|::) "
    r"|(?<=[\u3001-\u9fff\uff01-\uff5e”]) ?[-_－]+ ?| ?[-_－]+ ?(?=[\u4e00-\u9fff]))"
)
_HOME_LINKS = frozenset(["/", "./", "index.html", "/index.html"])


def find_title(root: Element, meta: dict[str, str], host: str) -> str:
    declared = (squeeze(el.text or "") for el in root.iter("title") if el.getparent().tag != "svg")
    title = (next(declared, "") or meta.get("og:title", ""))[:_MAX_CHARS]
    if not title:
        return next(iter(_headings(root, "h1")), "")
    pieces = _SEPARATOR.split(title)  # parts, with their separators between them
    if len(pieces) == 1:
        return title

    # The opening parts, or the longer closing parts, are the title if the page repeats them as a heading.
    runs = ["".join(pieces[:end]) for end in range(len(pieces), 0, -2)]
    runs += [
        run for start in range(2, len(pieces), 2) if 2 * len(run := "".join(pieces[start:])) > len(title)
    ]
    site_names = {_letters(name) for name in (meta.get("og:site_name", ""), host, *host.split(".")[:-1])}
    shown = set(map(_letters, _headings(root, "h1", "h2"))) - site_names
    repeated = next((run for run in runs if _letters(run) in shown), "")
    return repeated or "".join(_without_site(pieces, site_names - {""})) or title


def _without_site(pieces: list[str], site_names: set[str]) -> list[str]:
    """The site's name is the part that says so, or else the last one, unless that is much the longest."""
    rest, last = _size(*pieces[:-2]), _size(pieces[-1])
    if _letters(pieces[-1]) not in site_names:
        if _letters(pieces[0]) in site_names and _size(pieces[0]) < _LONG_BYTES:
            return pieces[2:]
        if last > max(2 * rest, _LONG_BYTES) or (
            last > rest and pieces[-2] == " - " and pieces[-1].isascii()
        ):
            return pieces
    pieces = pieces[:-2]
    # Short parts before the site's name are its channels.
    while len(pieces) > 1 and _size(pieces[-1]) <= min(_LONG_BYTES, _size(pieces[0])):
        pieces = pieces[:-2]
    return pieces


def _size(*pieces: str) -> int:
    return len("".join(pieces).encode())


def _headings(root: Element, *tags: str) -> list[str]:
    """The first headings' texts. One that links to the home page is the site's name."""
    return [
        text
        for heading in islice(root.iter(*tags), _MAX_HEADINGS)
        if not any(link.get("href") in _HOME_LINKS for link in heading.iter("a"))
        and (text := squeeze(all_text(heading))[:_MAX_CHARS])
    ]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()
