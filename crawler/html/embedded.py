"""An article that a page hides, or holds as data, until a script shows it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from heapq import nlargest
from html import escape, unescape
from itertools import islice

from pagekin.core.errors import InputError
from pagekin.crawler.html.blocks import Line, Rendering
from pagekin.crawler.html.boilerplate import is_hidden
from pagekin.crawler.html.scoring import ends_sentence, score_line
from pagekin.crawler.html.tree import Element, build_tree, remove

_STRING = r"""("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`[^`]*+`)"""
_ARTICLE_BODY = re.compile(rf'"articleBody"\s*+:\s*+{_STRING}', re.DOTALL)
_HEADLINE = re.compile(rf'"headline"\s*+:\s*+{_STRING}', re.DOTALL)
_NAMED_STRING = re.compile(
    rf"""(?:content|body|text|html|article|write)\w{{0,12}}["']?\s*+[:=(]\s*+{_STRING}""",
    re.IGNORECASE | re.DOTALL,
)
_NOT_JSON = re.compile(r'\\x([0-9a-fA-F]{2})|\\(["\\/bfnrt]|u[0-9a-fA-F]{4})|\\(.)|(")', re.DOTALL)
_TAG = re.compile(r"</?(?:p|div|br|span|section|h[1-6]|a|b|strong|img)\b[^<>]*>")
_PLEASE_WAIT = (
    " loading",
    "please wait",
    "javascript",
    "加载",
    "加載",
    "载入",
    "載入",
    "稍候",
    "稍后",
    "稍等",
)
_PLACEHOLDER_BYTES = 150
_TEASER_SHARE = 1 / 3
_LEAST_SCORE = 40
_MOST_TRIED = 5


def json_headline(linked_data: str) -> str:
    found = _HEADLINE.search(linked_data)
    return unescape(_unquoted(found[1])) if found else ""


def hidden_article(
    shown: list[Line],
    title: str,
    body: Element,
    linked_data: str,
    sources: Sequence[str],
    markup: Sequence[str],
) -> list[Line]:
    """The article's lines, if what the page shows only stands in for them.

    `sources` are its scripts, and `markup` what its templates hold.
    """
    if (found := _ARTICLE_BODY.search(linked_data)) and (declared := _unquoted(found[1])).strip():
        shown_bytes = sum(line.size - line.linked for line in shown if line.text != title)
        if shown_bytes < _TEASER_SHARE * len(declared.encode()) or _is_placeholder(shown, title):
            lines = _lines_of(declared)
            return lines if _prose(shown) < _TEASER_SHARE * sum(line.size for line in lines) else []
        return []
    if not _is_placeholder(shown, title):
        return []
    strings = (_unquoted(found[1]) for source in sources for found in _NAMED_STRING.finditer(source))
    candidates = [*map(_lines_of, nlargest(_MOST_TRIED, [*strings, *markup], key=len)), *_hidden(body)]
    best = max(candidates, key=_prose, default=[])
    return best if _prose(best) > max(_LEAST_SCORE, 2 * _prose(shown)) else []


def _is_placeholder(shown: list[Line], title: str) -> bool:
    """Whether the page shows nothing but its headline, or says that it is loading and little else."""
    rest = [line for line in shown if line.text != title]
    short = "".join(
        f" {line.text}" for line in rest if line.size < _PLACEHOLDER_BYTES and not line.linked
    ).lower()
    return not rest or (any(word in short for word in _PLEASE_WAIT) and _prose(rest) < _PLACEHOLDER_BYTES)


def _hidden(body: Element) -> Iterator[list[Line]]:
    hidden = (
        element
        for element in body.iter("div", "article", "section", "main", "noscript")
        if element.tag == "noscript" or is_hidden(element)
    )
    for element in islice(hidden, _MOST_TRIED):
        yield Rendering(element, prune=False).lines


def _prose(lines: list[Line]) -> float:
    return sum(score_line(line) for line in lines if ends_sentence(line))


def _lines_of(text: str) -> list[Line]:
    """The text may be plain, HTML, or HTML that was escaped once more."""
    if not _TAG.search(text):
        text = unescape(text)
    if not _TAG.search(text):
        text = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
    with suppress(InputError):
        body = build_tree(text).find("body")
        remove(body, "script", "style")
        return Rendering(body, prune=False).lines
    return []


def _unquoted(literal: str) -> str:
    """The value of a JSON or JavaScript string."""

    def as_json(found: re.Match[str]) -> str:
        code, known, other, quote = found.groups()
        return f"\\u00{code}" if code else found[0] if known else other or "\\" + quote

    with suppress(ValueError):
        text = json.loads(f'"{_NOT_JSON.sub(as_json, literal[1:-1])}"', strict=False)
        return text.encode(errors="ignore").decode()  # without halves of surrogate pairs
    return ""
