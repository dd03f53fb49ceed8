"""Partial matches and their scores, against a scorer in plain Python."""

import math
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin.browse.search import search
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import has_han, words_for
from pagekin.indexer.search import matching, nearness, relevance
from pagekin.indexer.search.query import WEIGHTS
from support.searching import ids, make_store, random_pages, remove

pytestmark = pytest.mark.usefixtures("both_ways")
PAGES = random_pages(60, seed=2)
REMOVED = {"p3", "p40"}
WORDS = [
    "apple",
    "pear",
    "running",
    "red",
    "gdp",
    "qqq",
    "电脑",
    "上市",
    "熊猫",
    "猫",
    "北京",
    "大学",
    "大学生",
    "图书馆",
]
terms_of = words_for(Analysis()).terms
TEXTS = [f"{fold(page.title)} | {fold(page.text)}" for page in PAGES]
TERMS = {
    Field.TEXT: [terms_of(page.title) + terms_of(page.text) for page in PAGES],
    Field.TITLE: [terms_of(page.title) for page in PAGES],
    Field.HEADINGS: [terms_of(page.headings) for page in PAGES],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    made = make_store(tmp_path_factory.mktemp("relevance"), PAGES[:35], PAGES[35:])
    for page in REMOVED:
        remove(made, page)
    with pytest.MonkeyPatch.context() as patch:
        # So that a collection this small has common pairs, and pages beyond the nearest.
        patch.setattr(relevance, "RARE_PAIR_FLOOR", 40)
        patch.setattr(matching, "RERANKED", 5)
        yield made


def bm25(counts, field, pages=None):
    lengths = [len(own) for own in TERMS[field]]
    idf = math.log(len(PAGES) / ((sum(map(bool, counts)) if pages is None else pages) + 1)) + 1
    mean = sum(lengths) / len(lengths)
    return [
        idf * c * 2.2 / (c + 1.2 * (0.25 + 0.75 * n / mean)) for c, n in zip(counts, lengths, strict=True)
    ]


def holds(n, word):
    return (has_han(word) and word in TEXTS[n]) or any(terms_of(word)[0] in own[n] for own in TERMS.values())


def word_and_pair_scores(words):
    parts = [
        (weight, bm25([own.count(terms_of(word)[0]) for own in TERMS[field]], field))
        for word in words
        for field, weight in [(Field.TEXT, 1), *WEIGHTS]
    ]
    for pair in {word[n : n + 2] for word in words if has_han(word) for n in range(len(word) - 1)}:
        if sum(counts := [text.count(pair) for text in TEXTS]) <= relevance.RARE_PAIR_FLOOR:
            parts.append((relevance.PAIR_WEIGHT, bm25(counts, Field.TEXT)))
    return [sum(weight * scores[n] for weight, scores in parts) for n in range(len(PAGES))]


def nearness_scores(a, b):
    def places(text, word):
        units = list(re.finditer(r"[a-z0-9]+|\S", text))
        return [
            n
            for n, u in enumerate(units)
            if (text.startswith(word[:2], u.start()) if has_han(word) else u[0] == word)
        ]

    def closeness(text):
        width_a, width_b = (len(word) if has_han(word) else 1 for word in (a, b))
        total, others = 0, places(text, b)
        for p in places(text, a):
            gaps = [p - q - width_b + 1 for q in others if q < p][-1:] + [
                q - p - width_a + 1 for q in others if q >= p
            ][:1]
            total += max((1 / gap for gap in gaps if 1 <= gap <= nearness.REACH), default=0)
        return total

    pages = max(sum(terms_of(word)[0] in own for own in TERMS[Field.TEXT]) for word in (a, b))
    return [nearness.NEAR_WEIGHT * score for score in bm25(list(map(closeness, TEXTS)), Field.TEXT, pages)]


def expected(words, match):
    live = [n for n, page in enumerate(PAGES) if page.id not in REMOVED]
    full = {n for n in live if all(holds(n, word) for word in words)}
    scores = word_and_pair_scores(words)
    scores = [score * (matching.FULL_MATCH_BOOST if n in full else 1) for n, score in enumerate(scores)]
    ranked = sorted(live, key=lambda n: -round(scores[n], 5))
    if match == "any":
        listed = [n for n in ranked if any(holds(n, word) for word in words)]
    else:
        best = [n for n in ranked if scores[n] > matching.WEAKEST_SHARE * scores[ranked[0]]][
            : matching.ENOUGH
        ]
        listed = [n for n in ranked if n in full or n in best]
    for a, b in pairwise(word for word in words if len(word) > 1):
        bonus = nearness_scores(a, b)
        for n in listed[: matching.RERANKED] if len(listed) > 1 else ():
            scores[n] += bonus[n]
    return {PAGES[n].id: scores[n] for n in listed}


queries = st.lists(st.sampled_from(WORDS), min_size=2, max_size=7, unique=True)


@settings(max_examples=150)
@given(
    queries.filter(lambda words: any(map(has_han, words)) or len(words) < 4), st.sampled_from(["auto", "any"])
)
def test_questions_score_as_in_plain_python(store, words, match):
    found = search(store, " ".join(words) + "?", match=match, limit=100, fold=False, snippets=False)
    strict = set(ids(store, " ".join(words), match="all", snippets=False))
    assert {hit.id for hit in found.hits if not hit.partial} == strict and found.full_matches == len(strict)
    if len(strict) >= matching.ENOUGH and match == "auto":
        assert found.total == len(strict)
    else:
        assert {hit.id: hit.score for hit in found.hits} == pytest.approx(
            expected(words, match), rel=1e-4, abs=1e-5
        )


@given(queries)
def test_keywords_list_full_matches_first_and_count_what_they_list(store, words):
    found = search(store, " ".join(words), limit=100, fold=False, snippets=False)
    partial = [hit.partial for hit in found.hits]
    assert partial == sorted(partial) and found.relaxed == any(partial)
    assert found.total == len(found.hits) == found.facets["category"].get("unknown", 0)
    assert found.facets["site"].get("other.org", 0) == sum("other.org" in hit.url for hit in found.hits)


@given(queries, st.sampled_from(["-熊猫", "site:example.com", '"电脑"', "title:red"]))
def test_a_condition_binds_every_listed_page(store, words, condition):
    query = f"{' '.join(words)} {condition}"
    hits = search(store, query, limit=100, fold=False, snippets=False).hits
    assert {hit.id for hit in hits} <= set(ids(store, condition, snippets=False))
    assert {hit.id for hit in hits if not hit.partial} == set(ids(store, query, match="all", snippets=False))
