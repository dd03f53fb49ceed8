"""How much each line looks like the prose that a page is about."""

import re
from collections.abc import Sequence

from pagekin.crawler.html.blocks import HEADINGS, Line
from pagekin.crawler.html.boilerplate import COMMENTS

_LABEL_BYTES = 20  # menus, buttons and bylines are about this long, so only the rest of a line counts
_BYLINE_BYTES = 100
_COUNTER_BYTES = 50
_NOTICE_BYTES = 600
_LINK_SHARE = 0.7
_NOTICE_WEIGHT = 0.2  # for teasers, and notices about cookies or logging in
_BOILERPLATE_WEIGHT = 0.15
_BEFORE_HEADLINE_WEIGHT = 0.3
_TEASER_END = re.compile(r"(?:\.\.\.|…)\W{0,3}(?:[\w ]{2,10}\W{0,3})?$")  # "… [more]"
_WHEN = re.compile(
    r"\d:\d\d|\d[-/.]\d\d?[-/.]20\d\d|20\d\d[-/.年]\d|\d,? (?:\w+ )?20\d\d"
    r"| ago\b|[天时钟月]前"
)
_NOTICE_WORDS = (
    *("cookie", "javascript", " log in", "login", "logged in", " sign in", "sign up", "privacy policy"),
    *("©", "登录", "登入", "版权所有"),
)
_NUMBERS = re.compile(r"\d+")
_SENTENCE_ENDS = tuple('.!?。！？”"…:：)）')


def is_link(line: Line) -> bool:
    return line.linked > _LINK_SHARE * line.size


def ends_sentence(line: Line) -> bool:
    return line.text.endswith(_SENTENCE_ENDS)


def is_byline(line: Line) -> bool:
    is_label = line.size < _BYLINE_BYTES and line.block.tag != "pre" and not ends_sentence(line)
    return is_label and _WHEN.search(line.text) is not None


def template_of(line: Line) -> str:
    """The same for lines that a template fills with numbers, such as "12 likes"."""
    if line.size > _COUNTER_BYTES or line.block.tag in ("tr", "pre"):
        return line.text
    return _NUMBERS.sub("0", line.text)


def score_line(line: Line) -> float:
    """Roughly the bytes of prose in a line."""
    plain = line.size - line.linked
    if plain < line.linked:
        return 0
    if line.block.tag == "tr":
        return plain / 2
    if plain <= _LABEL_BYTES or is_byline(line):
        return 0
    return (plain - _LABEL_BYTES) * (_NOTICE_WEIGHT if _is_teaser_or_notice(line) else 1)


def _is_teaser_or_notice(line: Line) -> bool:
    if _TEASER_END.search(line.text[-20:]):
        return True
    return line.size < _NOTICE_BYTES and any(map(line.text.lower().__contains__, _NOTICE_WORDS))


def find_headline(lines: Sequence[Line], title: str) -> int | None:
    """The number of the line that shows the title."""
    same = [number for number, line in enumerate(lines) if line.text == title]
    same.sort(key=lambda number: lines[number].block.tag not in HEADINGS)
    first_headings = (
        number for number, line in enumerate(lines) if line.block.tag == "h1" and not line.linked
    )
    return same[0] if same else next(first_headings, None)


def weigh_by_place(
    lines: Sequence[Line], scores: Sequence[float], headline: int | None, halving_links: int
) -> list[float]:
    """Content follows its headline, so a line counts half once `halving_links` links lie between."""
    weights = []
    seen = set()
    links_passed = 0
    for number, (line, weight) in enumerate(zip(lines, scores, strict=True)):
        if line.text in seen or number == headline:
            weight = 0
        seen.add(line.text)
        if line.block.kind > COMMENTS:
            weight *= _BOILERPLATE_WEIGHT
        if headline is None:
            pass
        elif number < headline:
            weight *= _BEFORE_HEADLINE_WEIGHT
        else:
            links_passed += is_link(line)
            weight /= 1 + links_passed / halving_links
        weights.append(weight)
    return weights


def by_class(lines: Sequence[Line], amounts: Sequence[float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for line, amount in zip(lines, amounts, strict=True):
        if amount:
            totals[line.block.css_class] = totals.get(line.block.css_class, 0) + amount
    return totals
