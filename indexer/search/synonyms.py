"""Words that stand for one another in a query."""

import re
from collections.abc import Iterable, Sequence

from pagekin.core.errors import InputError
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.words import Words
from pagekin.indexer.search.clauses import Boost, Clause, Phrase
from pagekin.indexer.search.query import WEIGHTS
from pagekin.indexer.search.typed import Splitter, Word, pieces_of

MAX_NAMES = 100  # on one line
_WEIGHT = 0.5  # beside the word that was typed, which a rarer synonym would otherwise outrank
_ARROW = re.compile("[=＝][>＞]")
_COMMA = re.compile("[,，、;；\t]")

Rule = tuple[list[str], list[str]]  # each of the first names also finds each of the second


def read_rules(lines: Iterable[str], source: str) -> list[Rule]:
    """`a, b` makes each find the other. `a => b` makes only `a` find `b`."""
    rules = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        sides = [_names(side) for side in _ARROW.split(line)]
        if len(sides) > 2 or not all(sides) or not 2 <= sum(map(len, sides)) <= MAX_NAMES:
            raise InputError(
                f"{source} line {number} is not a set of synonyms. Write from 2 to {MAX_NAMES} of them with "
                "commas between, as in `tv, television`, or one way as in `fruit => apple, pear`."
            )
        rules.append((sides[0], sides[-1]))
    return rules


def _names(side: str) -> list[str]:
    return [name.strip().strip('"') for name in _COMMA.split(side) if fold(name).strip()]


class Synonyms:
    def __init__(self, rules: Iterable[Sequence[Sequence[str]]], words: Words) -> None:
        self._words = words
        self._names: dict[str, list[str]] = {}
        for typed, others in rules:
            for name in typed:
                self._names.setdefault(_key(self._split(name)), []).extend(o for o in others if o != name)
        self._longest = max(map(len, self._names), default=0)

    def applied(self, words: Sequence[Word]) -> tuple[Word, ...]:
        """Each word of a name, which may have several, takes that name's synonyms as alternatives."""
        result = list(words)
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if len(key := _key(words[start:end])) > self._longest:
                    break
                names = dict.fromkeys(self._names.get(key, ()))
                others = tuple(Boost(self._clause(name), _WEIGHT / (end - start)) for name in names)
                for n in range(start, end) if others else ():
                    result[n] = result[n]._replace(alternatives=result[n].alternatives + others)
        return tuple(result)

    def _split(self, name: str) -> list[Word]:
        return Splitter(self._words, name, plain=True).split(name)

    def _clause(self, name: str) -> Clause:
        words = self._split(name)
        return words[0].clause(WEIGHTS) if len(words) == 1 else Phrase(pieces_of(fold(name)))


def _key(words: Sequence[Word]) -> str:
    """The same however the segmenter cut a Chinese name, and whichever ending an English word has."""
    return "".join(
        word.text if word.is_han else f" {word.symbol.text if word.symbol else word.term or word.text} "
        for word in words
        if not word.is_stop
    )
