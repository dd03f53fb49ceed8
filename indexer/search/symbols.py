"""Names such as C++, C# and .NET. The index drops punctuation, so they are looked for in the stored text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pagekin.core.page import Page
from pagekin.indexer.search.clauses import Symbol

# A `#` after a longer word closes a hashtag.
TYPED_SYMBOL = re.compile(
    r"(?<![a-z0-9.])(?:[a-z][a-z0-9]*\+\+|[a-z]#)(?![a-z])|(?<![a-z0-9.])\.[a-z][a-z0-9]*", re.I | re.A
)
_ALPHANUMERIC = "[A-Za-z0-9Ａ-Ｚａ-ｚ０-９]"
_AFTER_A_NAME = re.compile(f"(?<={_ALPHANUMERIC})[.．][a-z]")
_ENDING_WEIGHT = 0.1  # of example.net, beside .NET or ASP.NET
_FULL_WIDTH = 0xFEE0  # from an ASCII character to its wide form


def occurrences(symbol: Symbol, text: str) -> Iterator[re.Match[str]]:
    return _pattern(symbol.text).finditer(text)


def count_symbol(symbol: Symbol, page: Page) -> float:
    text = f"{page.title}\n{page.text}"
    starts = [found.start() for found in occurrences(symbol, text)]
    endings = sum(_AFTER_A_NAME.match(text, start) is not None for start in starts)
    return len(starts) - endings + _ENDING_WEIGHT * (endings > 0)


@lru_cache(64)
def _pattern(text: str) -> re.Pattern[str]:
    first, *rest = (
        "[" + "".join(chr(ord(case) + wide) for case in {c, c.upper()} for wide in (0, _FULL_WIDTH)) + "]"
        for c in text
    )
    if text.startswith("."):
        return re.compile(f"{first}{''.join(rest)}(?![A-Za-z])")
    # Looking behind only after the first character has matched is far quicker.
    return re.compile(f"{first}(?<!{_ALPHANUMERIC}.){''.join(rest)}")
