"""A parsed query: the part that always binds, and the words that a partial match may lack."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.search.clauses import EVERYTHING, And, Clause, Maybe, Or, Phrase
from pagekin.indexer.search.typed import Weights, Word

# The text field holds the title too.
STRICT_WEIGHTS: Weights = (Field.TITLE, 1.0), (Field.HEADINGS, 0.5)
WEIGHTS: Weights = (Field.TITLE, 0.4), (Field.HEADINGS, 0.3)


@dataclass(frozen=True)
class Query:
    required: Clause = EVERYTHING
    words: tuple[Word, ...] = ()  # in the order typed, without stop words
    together: tuple[Phrase, ...] = ()  # words that were typed without a space between them
    verbatim: tuple[Phrase, ...] = ()  # the whole of a plain query that has stop words
    text: str = ""
    reread: "Callable[[str], Query] | None" = None  # parses another text in the same way
    match_any: bool = False
    is_question: bool = False

    @cached_property
    def full_match(self) -> Clause:
        """Matches the pages that hold every word."""
        parts = [word.clause(WEIGHTS) for word in self.distinct_words]
        if self.required != EVERYTHING or not parts:
            parts.append(self.required)
        clause = parts[0] if len(parts) == 1 else And(tuple(parts))
        bonus = self.together + self.verbatim
        return Maybe(clause, Or(bonus)) if bonus else clause

    def within(self, clause: Clause) -> "Query":
        """The query with one more condition, which its corrections keep too."""
        reread = self.reread
        return replace(
            self,
            required=And((self.required, clause)),
            reread=reread and (lambda text: reread(text).within(clause)),
        )

    @cached_property
    def distinct_words(self) -> list[Word]:
        return list({word.symbol or word.term or word.text: word for word in self.words}.values())
