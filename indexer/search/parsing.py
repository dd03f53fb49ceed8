"""From a query's text to clauses. Whoosh's parser gives the structure, and our analysis the terms."""

import re
from dataclasses import dataclass

from whoosh.qparser import QueryParser, plugins, syntax

from pagekin.core.errors import InputError
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import LATIN_WORD, LONGEST_WORD, Words, has_han, stem
from pagekin.indexer.search.clauses import (
    EVERYTHING,
    NOTHING,
    And,
    Boost,
    Clause,
    Filter,
    Maybe,
    Not,
    Or,
    Phrase,
    Substring,
    Term,
    sought,
)

MAX_CHARS = 1000
MAX_WORDS = 100
MAX_NESTING = 40  # opening brackets and negations, each of which may add a level
FIELD_BOOSTS = {Field.TEXT: 1.0, Field.TITLE: 1.0, Field.HEADINGS: 0.5}  # the text field holds the title too
_BOOST_RANGE = 0.01, 100.0
_FIELDS = {field.name.lower(): field for field in (*FIELD_BOOSTS, Field.URL)}
_FACETS = ("site", "category")
_POSITIONAL = (None, Field.TITLE, Field.TEXT)
_NEGATION = r"(?<![^\s(])(NOT(?=[\s(])|-(?=[^\s-]))"


def _make_parser() -> QueryParser:
    # Grouping from the right lets one negation apply to another.
    negation = plugins.OperatorsPlugin.OpTagger(_NEGATION, syntax.NotGroup, syntax.PrefixOperator, False)
    names = "|".join([*_FIELDS, *_FACETS])
    chosen = [
        plugins.FieldsPlugin(rf"(?<![^\s(-])(?P<text>{names}):", remove_unknown=False),
        plugins.PhrasePlugin(r'["“](?P<text>[^"“”]*)["”](~(?P<slop>[1-9][0-9]*))?'),
        plugins.GroupPlugin(),
        plugins.OperatorsPlugin([(negation, 0)], Not=None, Require=None),
        plugins.BoostPlugin(),
    ]
    return QueryParser(None, None, chosen)


_parser = _make_parser()


def parse(query: str, words: Words) -> Clause:
    """An empty query matches every page, and one with nothing to look for matches none."""
    query = query.strip()
    if not query:
        return EVERYTHING
    if len(query) > MAX_CHARS:
        raise InputError(f"The query is over {MAX_CHARS} characters. Shorten it.")
    if len(re.findall(rf"\(|ANDNOT|ANDMAYBE|{_NEGATION}", query)) > MAX_NESTING:
        raise InputError(f"The query has over {MAX_NESTING} brackets and negations. Simplify it.")
    return _Reader(words).read(_parser.process(query)) or NOTHING


@dataclass(frozen=True)
class _StopWords(And):
    """Left out where other words stand beside them."""


class _Reader:
    """Each method gives None for a part with nothing to look for, such as punctuation."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self._words_left = MAX_WORDS

    def read(self, node: syntax.SyntaxNode) -> Clause | None:
        clause = self._group(node) if isinstance(node, syntax.GroupNode) else self._leaf(node)
        low, high = _BOOST_RANGE
        return clause and _boosted(clause, min(max(getattr(node, "boost", 1.0), low), high))

    def _group(self, node: syntax.GroupNode) -> Clause | None:
        clauses = [self.read(child) for child in node]
        parts = [clause for clause in clauses if clause]
        if not parts:
            return None
        if isinstance(node, syntax.NotGroup):
            return Not(parts[0])
        if isinstance(node, syntax.AndNotGroup) and len(clauses) == 2 and clauses[1]:
            return _all_of([*parts[:-1], Not(parts[-1])])
        if isinstance(node, syntax.AndMaybeGroup) and len(parts) == 2:
            return Maybe(*parts)
        return Or(tuple(parts)) if isinstance(node, syntax.OrGroup) else _all_of(parts)

    def _leaf(self, node: syntax.SyntaxNode) -> Clause | None:
        if not node.has_text:
            return None
        if node.fieldname in _FACETS:
            self._count(1)
            return Filter(node.fieldname, node.text)
        if getattr(node, "slop", 1) > 1:
            raise InputError("A phrase cannot take a distance such as ~2. Drop it, or drop the quotes.")
        folded, field = fold(node.text), _FIELDS.get(node.fieldname)
        if not (pieces := _pieces(folded)):
            return None
        quoted = isinstance(node, plugins.PhrasePlugin.PhraseNode)
        prefix = node.text.endswith("*") and not has_han(pieces[-1])
        if (quoted or prefix) and field in _POSITIONAL:
            self._count(len(pieces))
            return self._phrase(Phrase(pieces, field is Field.TITLE, prefix))
        if prefix:
            raise InputError(f"{node.fieldname}: takes whole words only. Drop the * from the query.")
        tokens = self._tokens(folded)
        self._count(len(tokens))
        clause = _all_of([_word(token, term, field) for token, term in tokens])
        if len(tokens) > 1 and field in _POSITIONAL and not isinstance(clause, _StopWords):
            return Maybe(
                clause, Phrase(pieces, field is Field.TITLE)
            )  # words typed together rank best together
        return clause

    def _phrase(self, phrase: Phrase) -> Clause:
        """Pages with the phrase's words in their titles rank higher."""
        terms = dict.fromkeys(term for _, term in self._tokens(" ".join(phrase.pieces)) if term)
        return Maybe(phrase, Or(tuple(Term(Field.TITLE, term) for term in terms)))

    def _tokens(self, folded: str) -> list[tuple[str, str]]:
        """Each word with its term, which is empty where the word fields leave it out."""
        han = list(filter(has_han, self.words.cut(folded))) if has_han(folded) else []
        latin = LATIN_WORD.findall(folded)
        terms = self.words.han_terms(han) + self.words.latin_terms(latin, stem(latin))
        return list(zip(han + latin, terms, strict=True))

    def _count(self, words: int) -> None:
        self._words_left -= words
        if self._words_left < 0:
            raise InputError(f"The query has over {MAX_WORDS} words. Shorten it.")


def _pieces(folded: str) -> tuple[str, ...]:
    return tuple(LATIN_WORD.sub(r" \g<0> ", folded).split())


def _word(token: str, term: str, field: Field | None) -> Clause:
    pieces, in_title = _pieces(token), field is Field.TITLE
    if not term:
        as_written = Phrase(pieces, in_title) if field in _POSITIONAL else NOTHING
        return as_written if len(token) > LONGEST_WORD else _StopWords((as_written,))
    boosts = FIELD_BOOSTS if field is None else {field: 1.0}
    parts = [_boosted(Term(where, term), boost) for where, boost in boosts.items()]
    if has_han(token) and field in _POSITIONAL:
        parts.append(Substring(pieces, in_title))
    return Or(tuple(parts))


def _all_of(parts: list[Clause]) -> Clause:
    others = [part for part in parts if not isinstance(part, _StopWords)]
    if any(any(sought(part)) for part in others):
        parts = others
    return parts[0] if len(parts) == 1 else (And if others else _StopWords)(tuple(parts))


def _boosted(clause: Clause, factor: float) -> Clause:
    return clause if factor == 1 else Boost(clause, factor)
