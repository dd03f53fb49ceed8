"""Splits what a person typed into words, each with its place in the query."""

from itertools import accumulate
from typing import NamedTuple

from pagekin.indexer.analysis.folding import fold_codes, from_codes, to_codes
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import LATIN_WORD, LONGEST_WORD, Words, has_han, stem
from pagekin.indexer.search.clauses import NOTHING, Clause, Or, Phrase, Substring, Symbol, Term
from pagekin.indexer.search.questions import without_question_words
from pagekin.indexer.search.symbols import TYPED_SYMBOL

POSITIONAL = (None, Field.TITLE, Field.TEXT)  # where a phrase can be sought
Weights = tuple[tuple[Field, float], ...]  # of the fields besides the text, whose weight is 1
_OPERATORS = ("AND", "OR", "NOT")


class Word(NamedTuple):
    text: str  # folded
    term: str  # empty where the word fields leave it out
    start: int
    end: int
    is_han: bool
    is_stop: bool = False  # it is left out where other words stand beside it
    symbol: Symbol | None = None
    binds: bool = False  # no partial match may lack it: without its letter, A股 or T恤 is another word
    alternatives: tuple[Clause, ...] = ()  # a page that matches one of these holds the word too

    def clause(self, weights: Weights, field: Field | None = None) -> Clause:
        """`weights` are for a word that names no field."""
        if not self.term:
            return Or((self.as_written(field), *self.alternatives))
        if self.symbol and field is None:
            return Or((self.symbol, *self.alternatives))
        parts: list[Clause] = [
            Term(Field.TEXT, self.term, weights) if field is None else Term(field, self.term)
        ]
        if self.is_han and field in POSITIONAL:
            parts.append(Substring(pieces_of(self.text), field is Field.TITLE))
        return Or((*parts, *self.alternatives))

    def as_written(self, field: Field | None = None) -> Clause:
        if field not in POSITIONAL:
            return NOTHING
        return self.symbol or Phrase(pieces_of(self.text), field is Field.TITLE)

    @property
    def is_indexed(self) -> bool:
        """Whether its term stands for it."""
        return bool(self.term) and not self.symbol


def pieces_of(folded: str) -> tuple[str, ...]:
    """Runs of Han characters, and Latin words."""
    return tuple(LATIN_WORD.sub(r" \g<0> ", folded).split())


class Splitter:
    """For the parts of one query, since the whole of it decides which stop words are meant."""

    def __init__(self, words: Words, query: str, plain: bool) -> None:
        self._words, self._plain = words, plain
        self._in_chinese = bool(has_han(query))
        self._capitals_count = plain or not query.isupper()

    def split(self, text: str, *, question: bool = False) -> list[Word]:
        """The words in order. With `question`, the question words are left out."""
        codes, origins = fold_codes(to_codes(text + " "))
        folded = from_codes(codes)
        places = range(len(folded)) if origins is None else origins.tolist()
        tokens = self._words.cut(folded) if has_han(folded) else []
        if question and (bare := without_question_words(folded, tokens)) != folded:
            folded, tokens = bare, tokens and self._words.cut(bare)
        han = zip(tokens, self._words.han_terms(tokens), accumulate(map(len, tokens)), strict=True)
        words = [
            Word(token, term, places[end - len(token)], max(places[end], places[end - 1] + 1), True, not term)
            for token, term, end in han
            if term or has_han(token)
        ]
        if latin := list(LATIN_WORD.finditer(folded)):
            spelled = [found[0] for found in latin]
            symbols = {
                found.start() + found[0].startswith("."): found for found in TYPED_SYMBOL.finditer(text)
            }
            for found, term in zip(latin, self._words.latin_terms(spelled, stem(spelled)), strict=True):
                start, end = places[found.start()], max(places[found.end()], places[found.end() - 1] + 1)
                symbol = Symbol(symbols[start][0].lower()) if start in symbols else None
                is_stop = not (
                    term or symbol or len(found[0]) > LONGEST_WORD or self._is_meant(text, start, end)
                )
                binds = not (term or symbol or is_stop) and bool(has_han(text[max(start - 1, 0) : end + 1]))
                words.append(Word(found[0], term, start, end, False, is_stop, symbol, binds))
            words.sort(key=lambda word: word.start)
        return words

    def _is_meant(self, text: str, start: int, end: int) -> bool:
        """Whether an English stop word is a name here, as in A股, vitamin D and IT jobs."""
        typed, before = text[start:end], text[start - 1 : start]
        if before in ("'", "’") or (typed in _OPERATORS and not self._plain):
            return False
        if self._in_chinese:
            return True
        if len(typed) == 1:
            return typed not in "aAiI"
        return typed.isupper() and self._capitals_count
