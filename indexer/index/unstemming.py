"""From stems back to the collection's own words."""

from collections import Counter

from pagekin.indexer.analysis.words import has_han, stem
from pagekin.indexer.index.snapshot import Snapshot


def commonest_word(snapshot: Snapshot, term: str) -> str:
    """The word with this stem that the pages use most. A pair of terms gives a pair of words."""
    return " ".join(piece if has_han(piece) else _word(snapshot, piece) for piece in term.split(" "))


def _word(snapshot: Snapshot, term: str) -> str:
    uses: Counter[str] = Counter()
    for segment in snapshot.segments if term else ():
        table = segment.latin
        assert table.lexicon is not None
        # Stemming changes at most the last two letters that it keeps, as in "dying" to "die".
        numbers = table.lexicon.starting_with(term[:-2] or term[0])
        words = table.lexicon.take(numbers).terms()
        for number, word, own in zip(numbers.tolist(), words, stem(words), strict=True):
            if own == term:
                uses[word] += int(table.offsets[number + 1] - table.offsets[number])
    return max(sorted(uses), key=uses.__getitem__, default=term)
