"""Forum threads, whose content is many posts set in the same few styles."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from pagekin.crawler.html.furniture import COMMENTS
from pagekin.crawler.html.layout import Layout, Line
from pagekin.crawler.html.tree import Element
from pagekin.crawler.html.worth import by_style, ends_sentence, is_byline, is_link, shape, weigh

_REACH = 200  # every post brings its own links, so distance from the headline says little
_STYLE_SHARE = 0.3  # of the strongest style's weight
_OPENING_WORTH = 30
_BYLINE_WEIGHT = 1 / 3
_MAX_REPEATS = 2  # a line may be quoted; one that every post has is a button or a signature

_ADDRESS = re.compile(r"[/.](?:forums?|bbs|discuss(?:ions?)?|threads?|showthread|viewtopic)(?:[/.?]|-\d)")
_DECLARED = re.compile(r"forum|bbs|discuz|discourse|phpbb|vbulletin", re.IGNORECASE)
_SCHEMA = re.compile(r"DiscussionForumPosting|QAPage")
_NAMES = re.compile(r"forum|bbs|thread|answer|question|discussion|qapage", re.IGNORECASE)


def declares_thread(url: str, meta: dict[str, str], linked_data: str) -> bool:
    """Whether the page's address or metadata call it a discussion."""
    return bool(
        _ADDRESS.search(url or meta.get("og:url", ""))
        or _DECLARED.search(meta.get("generator", "") + meta.get("og:site_name", ""))
        or _SCHEMA.search(linked_data)
    )


def lies_in_thread(element: Element) -> bool:
    """Whether the markup around some content calls it a discussion."""
    around = [
        el for el in (element, *element.iterancestors()) if el.tag != "section"
    ]  # named by their headings
    return any(_NAMES.search(el.get(name, "")) for el in around for name in ("class", "id", "itemtype"))


def posts(layout: Layout, worths: Sequence[float], headline: int | None) -> list[Line]:
    """The headline and the posts, without the names, dates and buttons around each. May be empty."""
    lines = layout.lines
    worths = [
        worth * _BYLINE_WEIGHT if line.linked and not ends_sentence(line) else worth
        for line, worth in zip(lines, worths, strict=True)
    ]
    weights = weigh(lines, worths, headline, _REACH)
    totals = by_style(lines, weights)
    if not totals:
        return []
    least = _STYLE_SHARE * max(totals.values())
    strongest = max(totals, key=totals.__getitem__)
    styles = {style for style, total in totals.items() if total >= least}
    styles |= {style for style in totals if strongest and style.startswith(strongest + " ")}
    # The opening post often has a style of its own.
    opening = next((n for n in range(headline or 0, len(lines)) if weights[n] > _OPENING_WORTH), None)
    if opening is not None:
        styles.add(lines[opening].box.style)

    # Whole boxes are kept, for quotations and code inside a post have other styles.
    steps = [0] * (len(lines) + 1)
    for box in layout.boxes:
        if box.style in styles:
            steps[box.start] += 1
            steps[box.end] -= 1
    shapes = [shape(line) for line in lines]
    repeats = Counter(shapes)
    doubt = max(COMMENTS, min(line.box.doubt for line in lines if line.box.style == strongest))
    return [
        line
        for number, (line, depth) in enumerate(zip(lines, accumulate(steps), strict=False))
        if number == headline
        or (depth and line.box.doubt <= doubt and repeats[shapes[number]] <= _MAX_REPEATS and _is_said(line))
    ]


def _is_said(line: Line) -> bool:
    """Whether a post's author, rather than the forum, wrote the line."""
    return not is_byline(line) and (not is_link(line) or line.text.startswith("http"))
