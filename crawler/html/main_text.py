"""Which of a page's lines are its content. Articles and manuals, threads, indexes and plain pages differ."""

import re
from collections.abc import Sequence
from itertools import accumulate

from pagekin.crawler.html import threads
from pagekin.crawler.html.blocks import CONTAINERS, HEADINGS, Block, Line, Rendering
from pagekin.crawler.html.boilerplate import COMMENTS
from pagekin.crawler.html.scoring import (
    by_class,
    ends_sentence,
    find_headline,
    is_link,
    score_line,
    weigh_by_place,
)

_CREDIT = re.compile(
    r"^\W*(?:(?:责任|責任|本文|文章)?(?:编辑|編輯|责编|来源|來源)"
    r"|(?:免责|免責|特别|版权)?[声聲]明|关键[字词]|Tags?) ?[:：】|/]"
    r"|版[权權]所有|(?:[请請]勿|不得|禁止|严禁)[转轉][载載]|[转轉][载載][请請][注註]明"
    r"|©|[Aa]ll [Rr]ights [Rr]eserved"
)
_HALVING_LINKS = 10  # links
_COMMENT_WEIGHT = 0.02
_BLOCK_SHARE = 0.85  # of the page's weight lies in the content's block
_CLASS_SHARE = 0.98  # and so much of the strongest class's, lest one long section stand for a manual
_ARTICLE_SCORE = 500  # with less prose than this, a page may be about its links or comments
_SENTENCE_SCORE = 20
_PROSE_BYTES = 150
_SENTENCE_BONUS = 6  # one short sentence shows prose as well as many labels do
_LEAD_BYTES = 200
_CREDIT_BYTES = 250
_PLAIN_PAGE_CLASSES = 2
_LINKS_BEFORE_STORY = 5


def main_lines(rendering: Rendering, title: str, dated: bool, thread: bool) -> list[Line]:
    """Never empty, unless the page is."""
    lines = rendering.lines
    if not lines:
        return []
    headline = find_headline(lines, title)
    scores = [score_line(line) for line in lines]
    block = _content_block(rendering, scores, headline)
    inside = [number for number in range(block.start, block.end) if lines[number].block.kind <= block.kind]
    prose = sum(scores[number] for number in inside if lines[number].block.kind != COMMENTS)

    comments = sum(score for line, score in zip(lines, scores, strict=True) if line.block.kind == COMMENTS)
    if (not comments and _is_plain_page(rendering, block, prose, sum(scores))) or _contents_bytes(
        lines
    ) > prose:
        return _whole_page(rendering)
    is_thread = thread or prose < min(_ARTICLE_SCORE, comments) or threads.lies_in_thread(block.element)
    if is_thread and (posts := threads.posts(rendering, scores, headline)):
        return posts
    if prose < _ARTICLE_SCORE:
        first = next((number for number in inside if scores[number]), block.start)
        is_story = dated and headline is not None and _follows(lines, headline, first)
        if prose < _SENTENCE_SCORE or (not is_story and sum(line.linked for line in lines) > 3 * prose):
            return _whole_page(rendering)

    content = [lines[number] for number in inside]
    if _link_share(content) > (0.8 if dated else 0.5):
        return content  # a table of contents
    story = [lines[number] for number in inside if number != headline or lines[number].text not in title]
    return _lead(lines, headline, block.start) + _without_credits(_trim(story)) or content


def _lead(lines: Sequence[Line], headline: int | None, start: int) -> list[Line]:
    """The summary that often stands apart, between the headline and the story."""
    if headline is None or not _follows(lines, headline, start):
        return []
    between = lines[headline + 1 : start]
    return [
        line
        for line in between
        if line.size - line.linked > _LEAD_BYTES and ends_sentence(line) and not line.block.kind
    ]


def _without_credits(lines: list[Line]) -> list[Line]:
    """Drop the notes on source, editor and rights that open or close a story."""
    edges = {*range(2), *range(len(lines) - 5, len(lines))}
    return [
        line
        for number, line in enumerate(lines)
        if not (number in edges and line.size < _CREDIT_BYTES and _CREDIT.search(line.text))
    ]


def _content_block(rendering: Rendering, scores: Sequence[float], headline: int | None) -> Block:
    """The smallest container that holds nearly all the prose, the strongest class counting most."""
    lines = rendering.lines
    weights = [
        weight * _COMMENT_WEIGHT if line.block.kind == COMMENTS else weight
        for line, weight in zip(lines, weigh_by_place(lines, scores, headline, _HALVING_LINKS), strict=True)
    ]
    totals = by_class(lines, weights)
    strongest = max(totals, key=totals.__getitem__, default="")
    pairs = list(zip(lines, weights, strict=True))
    overall = [0, *accumulate(weight and weight * totals[line.block.css_class] for line, weight in pairs)]
    in_class = [
        0,
        *accumulate(
            weight if strongest and line.block.css_class == strongest else 0 for line, weight in pairs
        ),
    ]
    return next(
        block
        for block in rendering.blocks
        if block.tag in CONTAINERS
        and overall[block.end] - overall[block.start] >= _BLOCK_SHARE * overall[-1]
        and in_class[block.end] - in_class[block.start] >= _CLASS_SHARE * in_class[-1]
    )


def _is_plain_page(rendering: Rendering, block: Block, prose: float, all_prose: float) -> bool:
    """A page written without a template is all content, unless one block plainly holds an article."""
    if len({each.css_class for each in rendering.blocks}) > _PLAIN_PAGE_CLASSES:
        return False
    return block.tag == "body" or prose < max(_ARTICLE_SCORE, 0.9 * all_prose)


def _contents_bytes(lines: Sequence[Line]) -> int:
    return sum(line.linked for line in lines if line.linked and line.block.css_class.startswith("toc"))


def _whole_page(rendering: Rendering) -> list[Line]:
    """All but the boilerplate, or the part that the page marks as its main one."""
    marked = (
        block for block in rendering.blocks if block.tag == "main" or block.element.get("role") == "main"
    )
    block = next(marked, rendering.blocks[-1])
    lines = rendering.lines[block.start : block.end]
    return [line for line in lines if line.block.kind <= max(block.kind, COMMENTS)] or lines


def _follows(lines: Sequence[Line], headline: int, number: int) -> bool:
    return sum(map(is_link, lines[headline:number])) <= _LINKS_BEFORE_STORY


def _link_share(lines: Sequence[Line]) -> float:
    return sum(line.linked for line in lines) / max(sum(line.size for line in lines), 1)


def _trim(lines: list[Line]) -> list[Line]:
    """Drop link lists, and the labels and buttons that stand in classes without prose."""
    links = [True, *map(is_link, lines), True]
    sizes = [line.size * (_SENTENCE_BONUS if ends_sentence(line) else 1) for line in lines]
    prose = by_class(lines, [0 if link else size for size, link in zip(sizes, links[1:], strict=False)])
    kept = []
    for number, line in enumerate(lines, 1):
        in_prose = prose.get(line.block.css_class, 0) > _PROSE_BYTES
        if links[number]:
            alone = not links[number + 1] and (line.block.tag in HEADINGS or not links[number - 1])
            keep = in_prose and alone and (line.block.tag != "p" or ends_sentence(line) or "://" in line.text)
        else:
            keep = in_prose or (line.block.tag not in CONTAINERS and line.block.tag != "p")
        if keep:
            kept.append(line)
    return kept
