"""The Whoosh schema of a collection, with analyzers that give the index's own terms."""

import re
from collections.abc import Iterator
from typing import Any

from whoosh import columns, fields, formats
from whoosh.analysis import IDTokenizer, Token, Tokenizer
from whoosh.writing import IndexingError

from pagekin.indexer.analysis.folding import fold, fold_codes, from_codes, to_codes
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import LATIN_WORD, has_han, stem, words_for

UNITS, DATE = "units", "date"
FIELDS = {field.name.lower(): field for field in Field}
READ_ONLY = "Whoosh can only read this index. Change it with `pagekin add` or `pagekin remove`."
_WORD_FIELDS = (Field.TEXT, Field.TITLE, Field.HEADINGS, Field.URL)

_Piece = tuple[int, int, str]  # start and end in the folded text, and the term


class _FoldingTokenizer(Tokenizer):
    def pieces(self, folded: str) -> list[_Piece]:
        raise NotImplementedError

    def __call__(
        self,
        value: str,
        positions: bool = False,
        chars: bool = False,
        start_pos: int = 0,
        start_char: int = 0,
        tokenize: bool = True,
        **options: Any,
    ) -> Iterator[Token]:
        codes, origins = fold_codes(to_codes(value))
        folded = from_codes(codes)
        # Whoosh asks for no splitting where the text is a prefix, a pattern or the end of a range.
        pieces = self.pieces(folded) if tokenize or not folded else [(0, len(folded), _fold_pattern(value))]
        token = Token(positions, chars, **options)
        for position, (start, end, term) in enumerate(pieces, start_pos):
            if origins is not None:
                start, end = int(origins[start]), int(origins[end - 1]) + 1
            token.text, token.pos, token.boost, token.stopped = term, position, 1.0, False
            token.original, token.startchar, token.endchar = (
                value[start:end],
                start_char + start,
                start_char + end,
            )
            yield token


def _fold_pattern(text: str) -> str:
    return re.sub(r"\w+", lambda found: fold(found[0]), text)


class WordTokenizer(_FoldingTokenizer):
    """Chinese words and Latin stems, without stop words."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    def pieces(self, folded: str) -> list[_Piece]:
        words = words_for(self.analysis)
        latin = list(LATIN_WORD.finditer(folded))
        spelled = [found[0] for found in latin]
        pieces = [
            (*found.span(), term)
            for found, term in zip(latin, words.latin_terms(spelled, stem(spelled)), strict=True)
        ]
        tokens, end = words.cut(folded) if has_han(folded) else [], 0
        for token, term in zip(tokens, words.han_terms(tokens), strict=True):
            start = folded.index(token, end)
            end = start + len(token)
            pieces.append((start, end, term))
        return sorted(piece for piece in pieces if piece[2])


class UnitTokenizer(_FoldingTokenizer):
    """Single Han characters and unstemmed Latin words."""

    def pieces(self, folded: str) -> list[_Piece]:
        return [(*found.span(), found[0]) for found in re.finditer(LATIN_WORD.pattern + "|[^ ]", folded)]


class ReadOnlySchema(fields.Schema):
    """Stops a Whoosh writer's commit, which would replace the table of contents with a stock one."""

    _loaded = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_loaded": True})

    def clean(self) -> None:  # Whoosh calls it just before it writes a table of contents
        if self._loaded:
            raise IndexingError(READ_ONLY)


def collection_schema(analysis: Analysis) -> fields.Schema:
    counted = {
        name: fields.FieldType(
            formats.Frequency(),
            WordTokenizer(analysis) if field in _WORD_FIELDS else IDTokenizer(),
            scorable=True,
            stored=field in (Field.TITLE, Field.URL),
        )
        for name, field in FIELDS.items()
    }
    units = fields.FieldType(formats.Positions(), UnitTokenizer(), multitoken_query="phrase")
    return ReadOnlySchema(
        id=fields.STORED(), **counted, **{UNITS: units, DATE: fields.COLUMN(columns.NumericColumn("i"))}
    )
