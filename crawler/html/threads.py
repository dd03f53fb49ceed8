"""Forum threads, whose content is many posts set in the same few CSS classes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from pagekin.crawler.html.blocks import Line, Rendering
from pagekin.crawler.html.boilerplate import COMMENTS
from pagekin.crawler.html.scoring import (
    by_class,
    ends_sentence,
    is_byline,
    is_link,
    template_of,
    weigh_by_place,
)
from pagekin.crawler.html.tree import Element

_HALVING_LINKS = 200  # every post brings its own links, so distance from the headline says little
_CLASS_SHARE = 0.3  # of the strongest class's weight
_OPENING_SCORE = 30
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


def posts(rendering: Rendering, scores: Sequence[float], headline: int | None) -> list[Line]:
    """The headline and the posts, without the names, dates and buttons around each. May be empty."""
    lines = rendering.lines
    scores = [
        score * _BYLINE_WEIGHT if line.linked and not ends_sentence(line) else score
        for line, score in zip(lines, scores, strict=True)
    ]
    weights = weigh_by_place(lines, scores, headline, _HALVING_LINKS)
    totals = by_class(lines, weights)
    if not totals:
        return []
    least = _CLASS_SHARE * max(totals.values())
    strongest = max(totals, key=totals.__getitem__)
    classes = {css_class for css_class, total in totals.items() if total >= least}
    classes |= {css_class for css_class in totals if strongest and css_class.startswith(strongest + " ")}
    # The opening post often has a class of its own.
    opening = next((n for n in range(headline or 0, len(lines)) if weights[n] > _OPENING_SCORE), None)
    if opening is not None:
        classes.add(lines[opening].block.css_class)

    # Whole blocks are kept, for quotations and code inside a post have other classes.
    steps = [0] * (len(lines) + 1)
    for block in rendering.blocks:
        if block.css_class in classes:
            steps[block.start] += 1
            steps[block.end] -= 1
    templates = [template_of(line) for line in lines]
    repeats = Counter(templates)
    kind = max(COMMENTS, min(line.block.kind for line in lines if line.block.css_class == strongest))
    return [
        line
        for number, (line, depth) in enumerate(zip(lines, accumulate(steps), strict=False))
        if number == headline
        or (
            depth
            and line.block.kind <= kind
            and repeats[templates[number]] <= _MAX_REPEATS
            and _is_by_author(line)
        )
    ]


def _is_by_author(line: Line) -> bool:
    """Whether a post's author, rather than the forum, wrote the line."""
    return not is_byline(line) and (not is_link(line) or line.text.startswith("http"))
