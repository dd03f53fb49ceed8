"""The words that make a query a question. They say nothing about the page that answers it."""

import re
from bisect import bisect_left
from itertools import accumulate

from pagekin.indexer.analysis.words import has_han

_COUNTERS = "个|些|里|儿|边|种|类|位|家|年|月|天|次|部|条|款|本|项|支|所|座|届|点|方面"
# It is matched in folded text. Most English question words are stop words already.
_QUESTION_WORD = re.compile(
    rf"""
    请问 | 请教 | 为什么 | 为何 | 为啥 | 什么时候 | 什么样 | 什么 | 啥
    | 怎么[样办]? | 怎样 | 咋[样办]? | 如何 | 何[时处地种人] | 谁 | 多少(?:{_COUNTERS})? | 多久
    | 哪[一两几三]?(?:{_COUNTERS})? | 几(?:{_COUNTERS}) | 是否 | 是不是 | 有没有 | 能否 | 能不能 | 可不可以
    | \b(?: how\ +(?:many|much) | (?:please\ +)?tell\ +me | anyone | anybody | whose | whether )\b
    """,
    re.VERBOSE,
)
_ASKING = re.compile(r"^(how|what|which|why|when|where|who) |[?吗嗎呢]$", re.IGNORECASE)


def without_question_words(folded: str, tokens: list[str]) -> str:
    """Spaces take their place. `tokens` are the segmenter's."""
    bare, place, edges = folded, 0, None
    while found := _QUESTION_WORD.search(folded, place):
        start, end = found.span()
        place = start + 1
        if has_han(found[0]):
            edges = edges or [0, *accumulate(map(len, tokens))]
            word_end = edges[bisect_left(edges, end)]
            if start not in edges or word_end > end == start + 1:  # as in 许多少年 and 哪吒
                continue
            end += word_end == end + 1  # one character that is left over is no word
        bare, place = bare[:start] + " " * (end - start) + bare[end:], end
    return bare


def is_question(text: str) -> bool:
    return bool(_ASKING.search(text) or _QUESTION_WORD.search(text))
