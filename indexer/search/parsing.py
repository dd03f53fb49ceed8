"""From a query's text to clauses. Whoosh's parser gives the structure, and our analysis the terms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

from whoosh.qparser import QueryParser, plugins, syntax

from pagekin.core.errors import InputError
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import Words, has_han
from pagekin.indexer.search.clauses import (
    NOTHING,
    And,
    Clause,
    Filter,
    Maybe,
    Not,
    Or,
    Phrase,
    Term,
    boosted,
    sought,
)
from pagekin.indexer.search.query import STRICT_WEIGHTS, WEIGHTS, Query
from pagekin.indexer.search.questions import is_question
from pagekin.indexer.search.synonyms import Synonyms
from pagekin.indexer.search.typed import POSITIONAL, Splitter, Weights, Word, pieces_of

MAX_CHARS = 1000
MAX_WORDS = 100
MAX_NESTING = 40  # opening brackets and negations, each of which may add a level
_BOOST_RANGE = 0.01, 100.0
_FIELDS = {field.name.lower(): field for field in (Field.TEXT, Field.TITLE, Field.HEADINGS, Field.URL)}
_FACETS = ("site", "category")
_NEGATION = r"(?<![^\s(])(NOT(?=[\s(])|-(?=[^\s-]))"
_SYNTAX = re.compile(r'["():^*]|(?<!\S)(-|AND|OR|NOT)')  # a query with none of it needs no parser
# What input methods and word processors put in place of ASCII. Each character keeps its place.
_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    dict.fromkeys("“”„‟「」『』｢｣〝〞〟«»", '"') | dict.fromkeys("‐‑‒–—―−﹣", "-") | {"﹕": ":", "∶": ":"}
)
_CATEGORY_NAME = re.compile(r'category[:：](?:["“＂「]([^"“”＂「」]*)|((?:[^\s（）]|（[^\s（）]*）)+))')


class _SideBySide(syntax.GroupNode):
    """Parts with no operator between them."""


def _make_parser() -> QueryParser:
    # Grouping from the right lets one negation apply to another.
    negation = plugins.OperatorsPlugin.OpTagger(_NEGATION, syntax.NotGroup, syntax.PrefixOperator, False)
    names = "|".join([*_FIELDS, *_FACETS])
    chosen = [
        plugins.FieldsPlugin(rf"(?<![^\s(-])(?P<text>{names}):", remove_unknown=False),
        plugins.PhrasePlugin(r'"(?P<text>[^"]*)"(~(?P<slop>[1-9][0-9]*))?'),
        plugins.GroupPlugin(),
        plugins.OperatorsPlugin([(negation, 0)], Not=None, Require=None),
        plugins.BoostPlugin(),
    ]
    parser = QueryParser(None, None, chosen, group=_SideBySide)
    parser.taggers, parser.filters = cache(parser.taggers), cache(parser.filters)  # or each query sorts them
    return parser


_parser = _make_parser()


def parse(
    query: str, words: Words, *, match: str = "all", plain: bool = False, synonyms: Synonyms | None = None
) -> Query:
    """An empty query matches every page, and one with nothing to look for matches none."""
    query = query.strip()
    if not query:
        return Query()
    if len(query) > MAX_CHARS:
        raise InputError(f"The query is over {MAX_CHARS} characters. Shorten it.")
    text = _in_ascii(query)
    splitter, root = Splitter(words, text, plain), _structure(text, plain)
    if match != "all" and (loose := _loose_query(text, root, _Reader(splitter, WEIGHTS), plain)):
        required, typed, together, verbatim = loose
        return Query(
            required,
            synonyms.applied(typed) if synonyms else typed,
            together,
            verbatim,
            text=query,
            reread=partial(parse, words=words, match=match, plain=plain, synonyms=synonyms),
            match_any=match == "any",
            is_question=is_question(text),
        )
    return Query(_Reader(splitter, STRICT_WEIGHTS if match == "all" else WEIGHTS).read(root) or NOTHING)


def _in_ascii(query: str) -> str:
    """A category's name stays as it was typed, since it may hold full-width brackets."""
    text = query.translate(_ASCII)
    for found in _CATEGORY_NAME.finditer(query):
        start, end = found.span(found.lastindex or 0)
        text = text[:start] + query[start:end] + text[end:]
    return text


def _structure(text: str, plain: bool) -> syntax.SyntaxNode:
    if plain or not _SYNTAX.search(text):
        chunks = re.finditer(r"\S+", text.replace("*", " "))
        return _SideBySide([syntax.WordNode(found[0]).set_range(*found.span()) for found in chunks])
    if len(re.findall(rf"\(|ANDNOT|ANDMAYBE|{_NEGATION}", text)) > MAX_NESTING:
        raise InputError(f"The query has over {MAX_NESTING} brackets and negations. Simplify it.")
    return _parser.process(text)


def _loose_query(text: str, root: syntax.SyntaxNode, reader: "_Reader", plain: bool) -> tuple | None:
    """The first four parts of a `Query`, or None if it is all stop words and question words."""
    bare, required = [" "] * len(text), []
    for node in _side_by_side(root):
        if _is_bare(node):
            bare[node.startchar : node.endchar] = text[node.startchar : node.endchar]
        elif (clause := reader.read(node)) and not isinstance(clause, _StopWords):
            required.append(clause)
    loose = "".join(bare)
    typed = reader.split(loose, question=True)
    words = [word for word in typed if not word.is_stop]
    if not words and not sought(And(tuple(required))):
        return None
    return (
        required[0] if len(required) == 1 else And(tuple(required)),
        tuple(words),
        tuple(_together(loose, typed)) if len(typed) > 1 else (),
        (Phrase(pieces_of(fold(text))),) if plain and len(words) < len(typed) else (),
    )


def _side_by_side(node: syntax.SyntaxNode) -> Iterator[syntax.SyntaxNode]:
    if isinstance(node, _SideBySide) and node.boost == 1:
        for child in node:
            yield from _side_by_side(child)
    else:
        yield node


def _is_bare(node: syntax.SyntaxNode) -> bool:
    """Whether it is words and no more: no quotes, field, weight or star."""
    return (
        isinstance(node, syntax.WordNode)
        and not node.fieldname
        and node.boost == 1
        and not _is_prefix(node.text)
    )


def _is_prefix(text: str) -> bool:
    return text.endswith("*") and not has_han(fold(text).rstrip()[-1:])


def _together(text: str, words: list[Word]) -> Iterator[Phrase]:
    """The runs of words that no space parts, and no question word."""
    runs, run = [], 0
    for before, word in zip([None, *words], words, strict=False):
        run += before is not None and any(c.isspace() or c.isalnum() for c in text[before.end : word.start])
        runs.append((run, word))
    for _, group in groupby(runs, lambda pair: pair[0]):
        own = [word for _, word in group]
        if len(own) > 1 and not all(word.is_stop for word in own):
            yield Phrase(pieces_of(fold(text[own[0].start : own[-1].end])))


@dataclass(frozen=True)
class _StopWords(And):
    """Left out where other words stand beside them."""


class _Reader:
    """Each method gives None for a part with nothing to look for, such as punctuation."""

    def __init__(self, splitter: Splitter, weights: Weights) -> None:
        self._splitter, self._weights = splitter, weights
        self._words_left = MAX_WORDS

    def read(self, node: syntax.SyntaxNode, excluded: bool = False) -> Clause | None:
        clause = (self._group if isinstance(node, syntax.GroupNode) else self._leaf)(node, excluded)
        low, high = _BOOST_RANGE
        return clause and boosted(clause, min(max(getattr(node, "boost", 1.0), low), high))

    def split(self, text: str, question: bool = False) -> list[Word]:
        words = self._splitter.split(text, question=question)
        self._count(len(words))
        return words

    def _group(self, node: syntax.GroupNode, excluded: bool) -> Clause | None:
        negated = {syntax.NotGroup: 0, syntax.AndNotGroup: 1}.get(type(node))
        clauses = [self.read(child, excluded != (n == negated)) for n, child in enumerate(node)]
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

    def _leaf(self, node: syntax.SyntaxNode, excluded: bool) -> Clause | None:
        if not node.has_text:
            return None
        if node.fieldname in _FACETS:
            self._count(1)
            return Filter(node.fieldname, node.text)
        if getattr(node, "slop", 1) > 1:
            raise InputError("A phrase cannot take a distance such as ~2. Drop it, or drop the quotes.")
        field = _FIELDS.get(node.fieldname)
        if not (pieces := pieces_of(fold(node.text))):
            return None
        phrase = Phrase(pieces, field is Field.TITLE, _is_prefix(node.text))
        if phrase.prefix and field not in POSITIONAL:
            raise InputError(f"{node.fieldname}: takes whole words only. Drop the * from the query.")
        if (phrase.prefix or isinstance(node, plugins.PhrasePlugin.PhraseNode)) and field in POSITIONAL:
            self._count(len(pieces))
            return _exactly(phrase, self._splitter.split(node.text))
        words = self.split(node.text)
        if len(words) == 1 or field not in POSITIONAL:
            return _all_of([self._word(word, field) for word in words])
        if excluded:  # -北京时间 must spare a page that has 北京 in one place and 时间 in another
            return _exactly(phrase, words)
        clause = _all_of([self._word(word, field) for word in words])
        # Words that were typed together rank best together.
        return clause if isinstance(clause, _StopWords) else Maybe(clause, phrase)

    def _word(self, word: Word, field: Field | None) -> Clause:
        clause = word.clause(self._weights, field)
        return _StopWords((clause,)) if word.is_stop else clause

    def _count(self, words: int) -> None:
        self._words_left -= words
        if self._words_left < 0:
            raise InputError(f"The query has over {MAX_WORDS} words. Shorten it.")


def _exactly(phrase: Phrase, words: list[Word]) -> Clause:
    """Pages with the phrase's words in their titles rank higher."""
    terms = dict.fromkeys(word.term for word in words if word.term)
    clause = Maybe(phrase, Or(tuple(Term(Field.TITLE, term) for term in terms)))
    symbols = [word.symbol for word in words if word.symbol and not phrase.prefix]
    return And((clause, *symbols)) if symbols else clause


def _all_of(parts: list[Clause]) -> Clause:
    others = [part for part in parts if not isinstance(part, _StopWords)]
    if any(map(sought, others)):
        parts = others
    return parts[0] if len(parts) == 1 else (And if others else _StopWords)(tuple(parts))
