"""Other ways to read a query that found little: its typos corrected, and model names split or joined."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise

from pagekin.indexer.analysis.words import LONGEST_WORD, Words
from pagekin.indexer.search.clauses import Boost, Clause, Phrase
from pagekin.indexer.search.evaluation import Evaluation
from pagekin.indexer.search.query import WEIGHTS, Query
from pagekin.indexer.search.relevance import Evidence
from pagekin.indexer.search.typed import Word, pieces_of
from pagekin.indexer.search.vocabulary import latin_words

ONE_SWAP, ONE_EDIT, TWO_EDITS = 4, 5, 9  # the letters from which a word may have these
MAX_CORRECTED = 10  # words of one query that are tried
MAX_COMPOUNDS = 50  # for one word
_COMPOUND_WEIGHT = 0.5
_PARTS = re.compile(r"\d+|\D+")


class Speller:
    """For one query. Only pages that are not deleted count as holding a word."""

    def __init__(self, evaluation: Evaluation, words: Words) -> None:
        self._evaluation, self._scorer, self._words = evaluation, evaluation.scorer, words

    def with_compounds(self, query: Query) -> Query:
        """nova and nova 12 also find Nova12, and nova12 finds Nova 12."""
        found: dict[Word, list[Clause]] = {}
        latin = [word for word in query.words if word.is_indexed and not word.is_han]
        if not latin:
            return query
        for word in latin:
            parts = _PARTS.findall(word.text)
            if len(parts) > 1:
                found[word] = [Phrase(tuple(parts)), *self._containing(word.text)]
            elif len(word.text) > 2 and not word.text.isdigit():
                found[word] = self._containing(word.text)
        for a, b in pairwise(query.words):
            if not (a.is_han or b.is_han) and a.text[-1].isdigit() != b.text[0].isdigit():
                joined = self._containing(a.text + b.text, whole=True)
                found |= {word: found.get(word, []) + joined for word in (a, b)}
        if not any(found.values()):
            return query
        words = [
            word._replace(
                alternatives=(*word.alternatives, *(Boost(c, _COMPOUND_WEIGHT) for c in found.get(word, ())))
            )
            for word in query.words
        ]
        return replace(query, words=tuple(words))

    def corrected(self, query: Query, evidence: Evidence) -> str | None:
        """The query's text with its typos mended, if it has any."""
        sizes = evidence.terms
        doubtful = [
            word
            for word in query.words
            if word.is_indexed and not word.is_han and word.text.isalpha() and not self._is_held(word, sizes)
        ]
        changes = [
            (w.start, w.end, right) for w in doubtful[:MAX_CORRECTED] if (right := self._nearest(w.text))
        ]
        if 2 * (len(doubtful) - len(changes)) > len(query.words):
            return None  # in nonsense, some word is often near a real one by chance
        changes += self._swaps(query, sizes, evidence.pairs)
        text = query.text
        for start, end, right in sorted(changes, reverse=True):
            text = text[:start] + right + text[end:]
        return text if changes else None

    def _containing(self, part: str, whole: bool = False) -> list[Clause]:
        segments = self._scorer.segments
        found = {
            word for s in segments for word in islice(latin_words(s).containing(part), MAX_COMPOUNDS + 1)
        }
        return [Phrase((word,)) for word in sorted(found if whole else found - {part})[:MAX_COMPOUNDS]]

    def _is_held(self, word: Word, sizes: dict[str, int]) -> bool:
        if sizes.get(word.term, 0) > len(self._scorer.deleted):
            return True
        return self._pages(word.clause(WEIGHTS)) > 0

    def _nearest(self, word: str) -> str | None:
        """The word that is fewest edits away and, of those, on most pages."""
        if not ONE_SWAP <= len(word) <= LONGEST_WORD:
            return None
        edits = 1 if len(word) < TWO_EDITS else 2
        near = {pair for segment in self._scorer.segments for pair in latin_words(segment).near(word, edits)}
        ranked = [
            (distance, -pages, other)
            for distance, other in near
            if other.isalpha()
            and (len(word) >= ONE_EDIT or sorted(other) == sorted(word))
            and (pages := self._pages(Phrase((other,))))
        ]
        return min(ranked)[2] if ranked else None

    def _swaps(
        self, query: Query, sizes: dict[str, int], pairs: dict[str, int]
    ) -> Iterator[tuple[int, int, str]]:
        """Two Han characters that touch in no page are swapped, if that makes words of the collection."""
        deleted = len(self._scorer.deleted)
        unseen = {pair for pair, size in pairs.items() if deleted or not size}
        # Only inside a word that may be missing, or between such words and single characters.
        doubtful = [
            w for w in query.words if w.is_han and (len(w.text) == 1 or sizes.get(w.term, 0) <= deleted)
        ]
        for run in _runs(doubtful) if unseen else ():
            text, start, done = "".join(word.text for word in run), run[0].start, 0
            if len(text) != run[-1].end - start:  # an invisible character lies inside
                continue
            owners = [word for word in run for _ in word.text]
            for n in range(len(text) - 1):
                if (
                    n >= done
                    and text[n : n + 2] in unseen
                    and self._reads_better_swapped(text, n)
                    and not self._is_found(text[n : n + 2])
                    and not any(
                        len(word.text) > 1 and self._is_found(word.text) for word in owners[n : n + 2]
                    )
                ):
                    yield start + n, start + n + 2, query.text[start + n : start + n + 2][::-1]
                    done = n + 2

    def _reads_better_swapped(self, text: str, n: int) -> bool:
        """Whether the swap breaks no word, and puts both characters into words that some page holds."""
        swapped = text[:n] + text[n + 1] + text[n] + text[n + 2 :]
        if not self._occurrences(swapped[n : n + 2]):
            return False
        sides = [side for side in (n - 1, n + 1) if 0 <= side < len(text) - 1]
        if any(self._occurrences(text[s : s + 2]) > self._occurrences(swapped[s : s + 2]) for s in sides):
            return False
        tokens = self._words.cut(swapped)
        ends = accumulate(map(len, tokens))
        around = [token for token, end in zip(tokens, ends, strict=True) if n < end < n + 2 + len(token)]
        # The segmenter also invents words of two characters, so those must be words in some page too.
        return all(
            (len(token) > 2 or (len(token) == 2 and self._scorer.frequencies([token])[0]))
            and self._is_found(token)
            for token in around
        )

    def _occurrences(self, pair: str) -> int:
        return self._scorer.pair_frequencies([pair])[0]

    def _is_found(self, text: str) -> bool:
        return self._pages(Phrase(pieces_of(text))) > 0

    def _pages(self, clause: Clause) -> int:
        return len(self._evaluation.matches(clause).rows)


def _runs(words: Sequence[Word]) -> Iterator[list[Word]]:
    """The runs of touching Chinese words."""
    run: list[Word] = []
    for word in words:
        if run and not (word.is_han and word.start == run[-1].end):
            yield run
            run = []
        if word.is_han:
            run.append(word)
    if run:
        yield run
