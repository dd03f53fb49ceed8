"""A page's own title, without the site's name."""

import re
from itertools import islice

from pagekin.crawler.html.layout import all_text, squeeze
from pagekin.crawler.html.tree import Element

_MAX_CHARS = 500
_MAX_HEADINGS = 20
_SECTION_BYTES = 24  # a part as short as this may name a channel of the site
_LONG_BYTES = 40
# A bare hyphen or underscore parts a title only beside Chinese: "COVID-19" and "snake_case" stay whole.
_SEPARATOR = re.compile(
    r"( ?[|｜丨»]+ ?| (?:[-–—·•_]+|::) |(?<=[\u3001-\u9fff\uff01-\uff5e”]) ?[-_－]+ ?| ?[-_－]+ ?(?=[\u4e00-\u9fff]))"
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

    site_names = {_letters(name) for name in (meta.get("og:site_name", ""), host, *host.split(".")[:-1])}
    if _letters(pieces[-1]) in site_names:
        pieces, site_is_cut = pieces[:-2], True
    elif _letters(pieces[0]) in site_names:
        pieces, site_is_cut = pieces[2:], True
    else:
        site_is_cut = False

    # A run of parts that the page repeats as a heading is its title.
    runs = {"".join(pieces[:end]) for end in range(1, len(pieces) + 1, 2)}
    runs |= {"".join(pieces[start:]) for start in range(0, len(pieces), 2)}
    by_letters = {_letters(run): run for run in runs}
    shown = [
        by_letters[key] for key in map(_letters, _headings(root, "h1", "h2")) if key and key in by_letters
    ]
    if shown:
        return max(shown, key=lambda run: (title.startswith(run), len(run)))
    return ("".join(_without_sections(pieces if site_is_cut else _without_site(pieces)))) or title


def _without_site(pieces: list[str]) -> list[str]:
    """With nothing else to go by, the site's name is the last part, unless that is much the longest."""
    rest, last = len("".join(pieces[:-2]).encode()), len(pieces[-1].encode())
    if last > max(2 * rest, _LONG_BYTES) or (last > rest and pieces[-2] == " - "):
        return pieces
    return pieces[:-2]


def _without_sections(pieces: list[str]) -> list[str]:
    while len(pieces) > 1 and len(pieces[-1].encode()) <= min(_SECTION_BYTES, len(pieces[0].encode())):
        pieces = pieces[:-2]
    return pieces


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
