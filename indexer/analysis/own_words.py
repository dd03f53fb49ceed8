"""From terms back to a text's own words, since a stem such as `footbal` is nothing to show a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from pagekin.indexer.analysis.folding import fold, fold_codes, from_codes, to_codes
from pagekin.indexer.analysis.words import LATIN_WORD, Words, has_han, stem

Span = tuple[int, int]


class OwnWords:
    """Where each of a text's words stands, by its term."""

    def __init__(self, words: Words, text: str) -> None:
        self._words, self._text = words, text
        codes, self._origins = fold_codes(to_codes(text + " "))
        self._places: dict[str, list[Span]] = defaultdict(list)
        for term, span in self._terms(from_codes(codes)):
            self._places[term].append(span)

    def _terms(self, folded: str) -> Iterator[tuple[str, Span]]:
        latin = list(LATIN_WORD.finditer(folded))
        yield from zip(stem([word[0] for word in latin]), (word.span() for word in latin), strict=True)
        start = 0
        for token in self._words.cut(folded) if has_han(folded) else ():
            if has_han(token):
                yield token, (start, start + len(token))
            start += len(token)

    def spelled(self, term: str) -> str:
        """A term, or a pair of them, as the text most often writes it."""
        return " ".join(map(self._commonest, term.split(" ")))

    def places(self, word: str) -> list[Span]:
        """Where the text has this word in any form. A stop word, or a piece of a word, has no places."""
        folded = fold(word).strip()
        if has_han(folded):
            return self._spans(*self._words.han_terms([folded]))
        return self._spans(term) if (term := self._words.latin_terms([folded], stem([folded]))[0]) else []

    def _commonest(self, term: str) -> str:
        forms = Counter(self._text[start:end] for start, end in self._spans(term))
        return max(forms, key=lambda form: (forms[form], form.islower()), default=term)

    def _spans(self, term: str) -> list[Span]:
        spans, origins = self._places.get(term, []), self._origins
        if origins is None:
            return spans
        # A word runs up to the next character that shows, so that it keeps its accents.
        return [(int(origins[a]), int(max(origins[b - 1] + 1, origins[b]))) for a, b in spans]
