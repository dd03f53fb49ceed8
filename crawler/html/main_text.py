"""Which of a page's lines are its content. Articles and manuals, threads, indexes and plain pages differ."""

import re
from collections.abc import Sequence
from itertools import accumulate

from pagekin.crawler.html import threads
from pagekin.crawler.html.furniture import COMMENTS
from pagekin.crawler.html.layout import CONTAINERS, HEADINGS, Box, Layout, Line
from pagekin.crawler.html.worth import by_style, ends_sentence, find_headline, is_link, weigh, worth_of

_CREDIT = re.compile(
    r"^\W*(?:(?:责任|責任|本文|文章)?(?:编辑|編輯|责编|来源|來源)"
    r"|(?:免责|免責|特别|版权)?[声聲]明|关键[字词]|Tags?) ?[:：】|/]"
    r"|版[权權]所有|(?:[请請]勿|不得|禁止|严禁)[转轉][载載]|[转轉][载載][请請][注註]明"
    r"|©|[Aa]ll [Rr]ights [Rr]eserved"
)
_REACH = 10  # links
_COMMENT_WEIGHT = 0.02
_BOX_SHARE = 0.85  # of the page's weight lies in the content's box
_STYLE_SHARE = 0.98  # and so much of the strongest style's, lest one long section stand for a manual
_ARTICLE_WORTH = 500  # with less prose than this, a page may be about its links or comments
_SENTENCE_WORTH = 20
_PROSE_BYTES = 150
_SENTENCE_BONUS = 6  # one short sentence shows prose as well as many labels do
_LEAD_BYTES = 200
_CREDIT_BYTES = 250
_PLAIN_PAGE_STYLES = 2
_LINKS_BEFORE_STORY = 5


def main_lines(layout: Layout, title: str, dated: bool, thread: bool) -> list[Line]:
    """Never empty, unless the layout is."""
    lines = layout.lines
    if not lines:
        return []
    headline = find_headline(lines, title)
    worths = [worth_of(line) for line in lines]
    box = _content_box(layout, worths, headline)
    inside = [number for number in range(box.start, box.end) if lines[number].box.doubt <= box.doubt]
    prose = sum(worths[number] for number in inside if lines[number].box.doubt != COMMENTS)

    comments = sum(worth for line, worth in zip(lines, worths, strict=True) if line.box.doubt == COMMENTS)
    if (not comments and _is_plain_page(layout, box, prose, sum(worths))) or _contents_bytes(lines) > prose:
        return _whole_page(layout)
    is_thread = thread or prose < min(_ARTICLE_WORTH, comments) or threads.lies_in_thread(box.element)
    if is_thread and (posts := threads.posts(layout, worths, headline)):
        return posts
    if prose < _ARTICLE_WORTH:
        first = next((number for number in inside if worths[number]), box.start)
        is_story = dated and headline is not None and _follows(lines, headline, first)
        if prose < _SENTENCE_WORTH or (not is_story and sum(line.linked for line in lines) > 3 * prose):
            return _whole_page(layout)

    content = [lines[number] for number in inside]
    if _link_share(content) > (0.8 if dated else 0.5):
        return content  # a table of contents
    story = [lines[number] for number in inside if number != headline or lines[number].text not in title]
    return _lead(lines, headline, box.start) + _without_credits(_trim(story)) or content


def _lead(lines: Sequence[Line], headline: int | None, start: int) -> list[Line]:
    """The summary that often stands apart, between the headline and the story."""
    if headline is None or not _follows(lines, headline, start):
        return []
    between = lines[headline + 1 : start]
    return [
        line
        for line in between
        if line.size - line.linked > _LEAD_BYTES and ends_sentence(line) and not line.box.doubt
    ]


def _without_credits(lines: list[Line]) -> list[Line]:
    """Drop the notes on source, editor and rights that open or close a story."""
    edges = {*range(2), *range(len(lines) - 5, len(lines))}
    return [
        line
        for number, line in enumerate(lines)
        if not (number in edges and line.size < _CREDIT_BYTES and _CREDIT.search(line.text))
    ]


def _content_box(layout: Layout, worths: Sequence[float], headline: int | None) -> Box:
    """The smallest container that holds nearly all the prose, the strongest style counting most."""
    lines = layout.lines
    weights = [
        weight * _COMMENT_WEIGHT if line.box.doubt == COMMENTS else weight
        for line, weight in zip(lines, weigh(lines, worths, headline, _REACH), strict=True)
    ]
    totals = by_style(lines, weights)
    strongest = max(totals, key=totals.__getitem__, default="")
    pairs = list(zip(lines, weights, strict=True))
    overall = [0, *accumulate(weight and weight * totals[line.box.style] for line, weight in pairs)]
    styled = [
        0,
        *accumulate(weight if strongest and line.box.style == strongest else 0 for line, weight in pairs),
    ]
    return next(
        box
        for box in layout.boxes
        if box.tag in CONTAINERS
        and overall[box.end] - overall[box.start] >= _BOX_SHARE * overall[-1]
        and styled[box.end] - styled[box.start] >= _STYLE_SHARE * styled[-1]
    )


def _is_plain_page(layout: Layout, box: Box, prose: float, all_prose: float) -> bool:
    """A page written without a template is all content, unless one box plainly holds an article."""
    if len({each.style for each in layout.boxes}) > _PLAIN_PAGE_STYLES:
        return False
    return box.tag == "body" or prose < max(_ARTICLE_WORTH, 0.9 * all_prose)


def _contents_bytes(lines: Sequence[Line]) -> int:
    return sum(line.linked for line in lines if line.linked and line.box.style.startswith("toc"))


def _whole_page(layout: Layout) -> list[Line]:
    """All but the furniture, or the part that the page marks as its main one."""
    marked = (box for box in layout.boxes if box.tag == "main" or box.element.get("role") == "main")
    box = next(marked, layout.boxes[-1])
    lines = layout.lines[box.start : box.end]
    return [line for line in lines if line.box.doubt <= max(box.doubt, COMMENTS)] or lines


def _follows(lines: Sequence[Line], headline: int, number: int) -> bool:
    return sum(map(is_link, lines[headline:number])) <= _LINKS_BEFORE_STORY


def _link_share(lines: Sequence[Line]) -> float:
    return sum(line.linked for line in lines) / max(sum(line.size for line in lines), 1)


def _trim(lines: list[Line]) -> list[Line]:
    """Drop link lists, and the labels and buttons that stand in styles without prose."""
    links = [True, *map(is_link, lines), True]
    sizes = [line.size * (_SENTENCE_BONUS if ends_sentence(line) else 1) for line in lines]
    prose = by_style(lines, [0 if link else size for size, link in zip(sizes, links[1:], strict=False)])
    kept = []
    for number, line in enumerate(lines, 1):
        in_prose = prose.get(line.box.style, 0) > _PROSE_BYTES
        if links[number]:
            alone = not links[number + 1] and (line.box.tag in HEADINGS or not links[number - 1])
            keep = in_prose and alone and (line.box.tag != "p" or ends_sentence(line) or "://" in line.text)
        else:
            keep = in_prose or (line.box.tag not in CONTAINERS and line.box.tag != "p")
        if keep:
            kept.append(line)
    return kept
