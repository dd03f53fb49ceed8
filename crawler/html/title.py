"""A page's own title, without the site's name."""

import re
from collections import deque
from itertools import islice, takewhile

from pagekin.crawler.html.blocks import HEADINGS, Line
from pagekin.crawler.html.scoring import score_line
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
_HAN = re.compile(r"[\u4e00-\u9fff]")
_NO_LETTERS = re.compile(r"[\W_]+")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,3}|[^\W\u4e00-\u9fff]+")  # three Han characters say as much as a word
_NAME_WORDS = 4  # a longer title is no mere name, unless it ends as names do
_NAME_ENDING = re.compile(
    r"(?:[网網站报報局厅]|政府|[频頻]道|中心|[论論][坛壇]|博客|新[闻聞]|[动動][态態]|[资資][讯訊]|[详詳]情[页頁]?|正文|大[学學]|公司"
    r"|\b(?:News|Magazine|Blog|Forums?|Times|Daily))$"
)
_TITLE_CLASS = re.compile(r"(?<!sub)(?<!sub[-_])(?:[tT]itle|[hH]eadline|(?<![a-z])tit)(?![a-z])")
_HEADLINE_BYTES = 18
_HEADLINE_CHARS = 200
_MOST_CANDIDATES = 5
_PROSE_BYTES = 50
_NEAR_ELEMENTS, _NEAR_LINKS = 100, 10  # between a headline and its text
_HOME_LINKS = frozenset(["/", "./", "index.html", "/index.html"])


def find_title(root: Element, meta: dict[str, str], site_names: set[str]) -> str:
    """What the page declares as its title, without the names of the site and its channels."""
    declared = (squeeze(el.text or "") for el in root.iter("title") if el.getparent().tag != "svg")
    shared = squeeze(meta.get("og:title", ""))
    title = (next(declared, "") or shared)[:_MAX_CHARS]
    if not title:
        return next(iter(_headings(root, "h1")), "")
    pieces = _SEPARATOR.split(title)  # parts, with their separators between them
    shown = {_letters(text): text for text in _headings(root, "h1", "h2")}
    headings = [text for letters, text in shown.items() if letters not in site_names]

    # The opening parts, or the longer closing parts, are the title if the page repeats them as a heading.
    runs = ["".join(pieces[:end]) for end in range(len(pieces), 0, -2)]
    runs += [
        run for start in range(2, len(pieces), 2) if 2 * len(run := "".join(pieces[start:])) > len(title)
    ]
    if repeated := next((run for run in runs if shown.get(_letters(run)) in headings), ""):
        return repeated
    # So is a headline that the title repeats with more words, whatever parts them.
    own = "".join(_without_site(pieces, site_names)) or title
    within = [text for text in (*headings, shared) if _is_most_of(text, title, own, text == shared)]
    return max(within, key=len, default=own)


def find_site_names(meta: dict[str, str], host: str) -> set[str]:
    names = (meta.get("og:site_name", ""), meta.get("sitename", ""), host, *host.split(".")[:-1])
    return set(map(_letters, names)) - {""}


def headline_instead(
    title: str, body: Element, lines: list[Line], declared: list[str], site_names: set[str]
) -> str:
    """The headline of the main text, if the title only names the site or a channel. Otherwise "".

    `declared` holds the headlines that the page's metadata give.
    """
    is_site = not title or _letters(title) in site_names
    is_name = is_site or _NAME_ENDING.search(title) is not None
    if not is_site and len(_WORD.findall(title)) > (2 * _NAME_WORDS if is_name else _NAME_WORDS):
        return ""
    above = _headings_above(body, lines)
    if not is_name and any(_letters(title) in _letters(text) for text, _ in above):
        return ""
    # Only a template gives many pages one title. A page that was written by hand keeps its own.
    candidates = [
        text
        for text, heading in above
        if _is_only_one(heading, body)
        and (is_name or _lies_in_template(heading) or all(line.text != text for line in lines))
    ]
    for text in declared:
        pieces = _SEPARATOR.split(squeeze(text)[:_MAX_CHARS])
        candidates.append(
            "".join(_without_site(pieces, site_names | {_letters(title) if is_name else ""}, guess=False))
        )
    # A page that shows its title as a heading may be about just that, and have a first section below it.
    is_shown = any(_letters(title) == _letters(text) for text, _ in above)
    least = (
        1 if is_site else _HEADLINE_BYTES if is_name and not is_shown else max(_HEADLINE_BYTES, _size(title))
    )
    for text in candidates:
        if _size(text) >= least and _letters(text) not in site_names and not _are_alike(title, text, is_name):
            return text
    return ""


def _headings_above(body: Element, lines: list[Line]) -> list[tuple[str, Element]]:
    """The headings between the menus and the first prose, by rank and then by nearness."""
    prose = (
        line for line in lines if line.size - line.linked > _PROSE_BYTES and line.block.tag not in HEADINGS
    )
    first = next(
        (line.block.element for line in prose if score_line(line) and not _rank(line.block.element)), None
    )
    if first is None:
        return []
    before = deque(takewhile(lambda element: element is not first, body.iter()), _NEAR_ELEMENTS)
    found, links = [], 0
    for element in (*islice(first.iterchildren("h1", "h2"), 1), *reversed(before)):
        links += element.tag == "a"
        if links > _NEAR_LINKS:
            break
        if _rank(element) and not _links_home(element):
            text = squeeze(all_text(element)[: 10 * _MAX_CHARS])
            if 0 < len(text) <= _HEADLINE_CHARS:
                found.append((text, element))
    return sorted(found, key=lambda pair: _rank(pair[1]))[:_MOST_CANDIDATES]


def _rank(element: Element) -> int:
    """1 for the likeliest headline, and 0 for an element that is no heading."""
    if element.tag in ("h1", "h2"):
        return int(element.tag[1])
    is_named = len(element) < 2 and _TITLE_CLASS.search(element.get("class", "")[:200])
    return 3 if is_named else 0


def _lies_in_template(heading: Element) -> bool:
    return any(
        el.get("class") or el.get("id") or el.tag in ("article", "main")
        for el in (heading, *heading.iterancestors())
    )


def _is_only_one(heading: Element, body: Element) -> bool:
    """Several headings of one style are the sections of a manual, or the teasers of an index."""

    def style(element: Element) -> tuple:
        return element.get("class"), element.getparent().tag, element.getparent().get("class")

    return sum(style(other) == style(heading) for other in body.iter(heading.tag)) == 1


def _are_alike(title: str, text: str, is_name: bool) -> bool:
    """Whether the title says much the same. A headline may well mention its site, though."""
    if is_name:
        return _letters(text) in _letters(title)
    words = set(_WORD.findall(title.lower()))
    return 2 * len(words.intersection(_WORD.findall(text.lower()))) >= len(words)


def _is_most_of(text: str, title: str, own: str, is_declared: bool) -> bool:
    """`own` is the title without what seems to be the site's name."""
    if text == own or text not in own or (_size(text) < _HEADLINE_BYTES and not _HAN.search(text)):
        return False
    if title.startswith(text) and title[len(text)] in "-_":
        return True
    # In English a heading is often just a shorter form of a title, such as "Ann Lee's home page".
    return 2 * len(text) > len(own) and (is_declared or _HAN.search(text) is not None)


def _without_site(pieces: list[str], site_names: set[str], guess: bool = True) -> list[str]:
    """The site's name is the part that says so, or else the last one, unless that is much the longest."""
    if len(pieces) == 1:
        return pieces
    rest, last = _size(*pieces[:-2]), _size(pieces[-1])
    if _letters(pieces[-1]) not in site_names:
        if _letters(pieces[0]) in site_names and _size(pieces[0]) < _LONG_BYTES:
            return pieces[2:]
        if (
            not guess
            or last > max(2 * rest, _LONG_BYTES)
            or (last > rest and pieces[-2] == " - " and pieces[-1].isascii())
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
        if not _links_home(heading) and (text := squeeze(all_text(heading))[:_MAX_CHARS])
    ]


def _links_home(heading: Element) -> bool:
    return any(link.get("href") in _HOME_LINKS for link in heading.iter("a"))


def _letters(text: str) -> str:
    return _NO_LETTERS.sub("", text).lower()
