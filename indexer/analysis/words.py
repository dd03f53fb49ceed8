"""Words: jieba's for Chinese, Snowball stems for the rest."""

import logging
import re
import warnings
from collections.abc import Callable
from functools import cache, cached_property
from urllib.parse import unquote

import Stemmer

from pagekin.core.urls import is_url
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.stop_words import BUILT_IN

HAN = "\u3005-\u9fff\U00020000-\U0003ffff"  # the ranges of folding.is_han
LATIN_WORD = re.compile(f"[^ {HAN}]+")  # in folded text; any alphabet counts as Latin here
LONGEST_WORD = 40  # longer runs are encoded data
has_han = re.compile(f"[{HAN}]").search
_USER_WORD_FREQUENCY = 200_000  # high enough to beat any split into dictionary words


class Words:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.user_stop_words = frozenset(fold(word).strip() for word in analysis.stop_words)
        self._stop_words = BUILT_IN | self.user_stop_words

    @cached_property
    def cut(self) -> Callable[[str], list[str]]:
        """Splits folded text. Only its tokens with a Han character count as words."""
        words = [fold(word).strip() for word in self.analysis.dictionary]
        if self.analysis.segmenter == "jieba":
            with warnings.catch_warnings(action="ignore"):
                import jieba

            jieba.setLogLevel(logging.WARNING)
            tokenizer = jieba.Tokenizer()
            # Skips jieba's cache file, which it would read from the shared temporary folder.
            tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
            tokenizer.initialized = True
            cut = tokenizer.lcut
        else:
            import rjieba

            tokenizer = rjieba.Jieba() if words else rjieba
            cut = tokenizer.cut
        for word in filter(None, words):
            tokenizer.add_word(word, _USER_WORD_FREQUENCY, None)
        return cut

    def han_terms(self, tokens: list[str]) -> list[str]:
        """Each of the segmenter's tokens, or "" where it is no term."""
        return [token if token not in self._stop_words and has_han(token) else "" for token in tokens]

    def latin_terms(self, words: list[str], stems: list[str]) -> list[str]:
        """Each word's stem, or "" for a stop word."""
        return ["" if word in self._stop_words else stem for word, stem in zip(words, stems, strict=True)]

    def terms(self, text: str) -> list[str]:
        """The terms of one text, Chinese first. Blocks of pages take a faster way to the same result."""
        folded = fold(text)
        han = self.han_terms(self.cut(folded)) if has_han(folded) else []
        latin = LATIN_WORD.findall(folded)
        return [term for term in han + self.latin_terms(latin, stem(latin)) if term]


def stem(words: list[str]) -> list[str]:
    """Each word's stem, or "" for one that is too long."""
    # A stemmer is not safe to share between threads.
    stems = Stemmer.Stemmer("english", 0).stemWords(words)
    return [stem if len(stem) <= LONGEST_WORD else "" for stem in stems]


def url_words(url: str) -> str:
    """What follows the host."""
    return unquote(url.split("/", 3)[-1]) if url.count("/") > 2 and is_url(url) else ""


@cache
def words_for(analysis: Analysis) -> Words:
    return Words(analysis)
