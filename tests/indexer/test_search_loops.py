"""The search loops against plain Python, on lists long enough that each takes its quicker ways."""

import random
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagekin.browse.viewing import viewing
from pagekin.core.page import Page
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import has_han, stem
from pagekin.indexer.search import snippets
from pagekin.indexer.search.clauses import And, Maybe, Not, Or, Phrase, Substring, Term
from pagekin.indexer.search.marks import Marker
from pagekin.indexer.search.typed import pieces_of
from support.searching import make_store

UNITS = ["猫", "熊", " red ", "电", " running ", "脑", " run ", "图", " pear ", "书", "，"]
chance = random.Random(0)
# The last units are rare, so that a list of pages or positions may be far longer than another.
TEXTS = [
    "".join(chance.choices(UNITS, [600, 300, 200, 100, 30, 10, 5, 2, 1, 1, 50], k=40)) for _ in range(300)
]
phrases = st.lists(st.sampled_from(UNITS), min_size=1, max_size=3).map(
    lambda units: pieces_of("".join(units).replace("，", " ")) or ("书",)
)


def spans(pieces, text, prefix=False):
    pattern = " *".join(piece if has_han(piece) else f"(?<![a-z]){piece}(?![a-z])" for piece in pieces)
    pattern = pattern.removesuffix("(?![a-z])") + "[a-z]*" if prefix else pattern
    return [found.span(1) for found in re.finditer(f"(?=({pattern}))", text.replace("，", " "))]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    pages = [Page(str(n), text=text) for n, text in enumerate(TEXTS)]
    return make_store(tmp_path_factory.mktemp("loops"), pages[:200], pages[200:])


def scores(store, clause):
    with viewing(store) as view:
        return dict(
            zip(*(part.tolist() for part in view.evaluation().matches(clause).ascending()), strict=True)
        )


@pytest.mark.usefixtures("both_ways")
@given(phrases)
def test_a_substring_scores_each_occurrence(store, pieces):
    counts = {row: len(found) for row, text in enumerate(TEXTS) if (found := spans(pieces, text))}
    assert {row: round(score * 1e5) for row, score in scores(store, Substring(pieces)).items()} == counts
    assert list(scores(store, Phrase(pieces))) == list(counts)


leaves = (
    st.builds(Phrase, phrases)
    | st.builds(Substring, phrases)
    | st.sampled_from([Term(Field.TEXT, "red"), Term(Field.TEXT, "run")])
)


@pytest.mark.usefixtures("both_ways")
@given(st.sampled_from(["图", "书", "pear", "脑"]), leaves, leaves)
def test_checking_a_few_pages_gives_what_listing_all_does(store, rare, a, b):
    few, both = Phrase((rare,)), Or((a, b))
    own, other = scores(store, few), scores(store, both)
    summed = {row: score + other.get(row, 0) for row, score in own.items()}
    assert scores(store, Maybe(few, both)) == pytest.approx(summed)
    assert scores(store, And((both, few))) == pytest.approx({row: summed[row] for row in own if row in other})
    assert list(scores(store, And((few, Not(both))))) == [row for row in own if row not in other]


@pytest.mark.usefixtures("both_ways")
@given(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3), st.lists(phrases, max_size=3, unique=True))
def test_marks_are_the_places_of_phrases_prefixes_and_stems(texts, chosen):
    clause = Or((*map(Phrase, chosen), Phrase(("猫", "r"), prefix=True), Term(Field.TEXT, "run")))
    joined = "|".join(texts)
    found = [*(spans(pieces, joined) for pieces in chosen), spans(("猫", "r"), joined, prefix=True)]
    found.append([word.span() for word in re.finditer("[a-z]+", joined) if stem([word[0]]) == ["run"]])
    expected = sorted([*span, word] for word, own in enumerate(found) for span in own)
    assert Marker(clause).marks(texts)[2].tolist() == expected


@pytest.mark.usefixtures("both_ways")
@given(st.lists(st.tuples(st.sampled_from("甲乙丙"), st.integers(1, 60)), min_size=1, max_size=12))
def test_a_snippet_holds_the_first_stretch_with_most_words(gaps):
    text = "".join(word + "一" * gap for word, gap in gaps)
    marker = Marker(Or(tuple(Phrase((word,)) for word in "甲乙丙")))
    width = snippets.HAN_WIDTH * 3 // 4
    stretches = [text[found.start() :][:width].rstrip("一") for found in re.finditer("[^一]", text)]
    best = max(stretches, key=lambda own: (len(set(own) - {"一"}), len(own.replace("一", ""))))
    _, snippet = snippets.snippets_of(marker, ["丙乙甲", text])
    assert best in snippet.text
    assert snippet.highlights == tuple(found.span() for found in re.finditer("[^一]", snippet.text))


def test_a_process_loads_numba_only_after_many_searches_and_answers_alike(store):
    code = """
import pathlib, sys, pagekin.store.store, pagekin.browse.search as job
store = pagekin.store.store.Store(pathlib.Path(sys.argv[1]))
answers = []
while "numba" not in sys.modules:
    answers.append(job.search(store, '猫熊 red "熊 猫"'))
print(len(answers) > 10, answers[0] == job.search(store, '猫熊 red "熊 猫"'), answers[0].total > 100)
"""
    done = subprocess.run(
        [sys.executable, "-c", code, store.path], capture_output=True, text=True, check=True, timeout=300
    )
    assert done.stdout.split() == ["True"] * 3
