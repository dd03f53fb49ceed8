"""The array paths against Whoosh's searcher, and against plain Python where Whoosh is no guide."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from whoosh import query as wq

from pagekin.browse.search import search
from pagekin.browse.viewing import viewing
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.terms import Field
from pagekin.indexer.analysis.words import LATIN_WORD, has_han, stem
from pagekin.indexer.codec.searchers import whoosh_searcher
from pagekin.indexer.search.clauses import And, Boost, Or, Term
from pagekin.indexer.search.query import Query
from pagekin.indexer.search.ranking import Groups, rank
from support.searching import CHINESE, LATIN, ids, mixed_store

WORDS = ["apple", "applying", "pear", "running", "runner", "red", "gdp"]
pytestmark = pytest.mark.usefixtures("both_ways")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    store, pages = mixed_store(tmp_path_factory.mktemp("mixed"))
    return store, pages, whoosh_searcher(store.snapshot(), store.catalog)


def whoosh_scores(searcher, query):
    return {hit.docnum: hit.score for hit in searcher.search(query, limit=None)}


def to_whoosh(clause):
    match clause:
        case Term(field, text):
            return wq.Term(field.name.lower(), text)
        case Boost(Term(field, text), factor):
            return wq.Term(field.name.lower(), text, boost=factor)
    return (wq.And if isinstance(clause, And) else wq.Or)([to_whoosh(part) for part in clause.parts])


terms = st.builds(Term, st.sampled_from(list(Field)[:4]), st.sampled_from(stem(LATIN) + CHINESE))
clauses = st.recursive(
    terms | st.builds(Boost, terms, st.sampled_from([0.5, 3.0])),
    lambda inner: st.builds(
        lambda kind, parts: kind(tuple(parts)),
        st.sampled_from([And, Or]),
        st.lists(inner, min_size=2, max_size=3),
    ),
    max_leaves=6,
)


@given(clauses)
def test_scores_are_whoosh_bm25f(mixed, clause):
    store, _, searcher = mixed
    with viewing(store) as view:
        found = view.find(Query(clause), {}, "relevance", 1000, fold=False)
    ours = {hit.row: hit.score for hit in found.listed}
    assert ours == pytest.approx(whoosh_scores(searcher, to_whoosh(clause)), rel=1e-4)
    assert list(ours.values()) == sorted(ours.values(), reverse=True)


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
def test_words_are_anded_over_the_boosted_fields(mixed, words):
    store, _, searcher = mixed
    boosts = {"text": 1, "title": 1, "headings": 0.5}
    query = wq.And([wq.Or([wq.Term(f, term, boost=b) for f, b in boosts.items()]) for term in stem(words)])
    expected = {hit["id"]: hit.score for hit in searcher.search(query, limit=None)}
    hits = search(store, " ".join(words), match="all", limit=1000, fold=False, snippets=False).hits
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, rel=1e-4)


@given(st.lists(st.sampled_from([*LATIN, *"电脑熊猫的"]), min_size=2, max_size=3))
def test_phrases_match_as_in_whoosh(mixed, units):
    store, _, searcher = mixed
    expected = {hit["id"] for hit in searcher.search(wq.Phrase("units", units), limit=None)}
    assert set(ids(store, f'"{" ".join(units)}"', snippets=False)) == expected


@pytest.mark.parametrize("prefix", ["a", "apple", "appl", "runn", "20", "zz", "applesauce"])
def test_prefixes_match_as_in_whoosh(mixed, prefix):
    store, _, searcher = mixed
    expected = {hit["id"] for hit in searcher.search(wq.Prefix("units", prefix), limit=None)}
    assert set(ids(store, prefix + "*")) == expected


@given(st.data())
def test_a_quoted_run_finds_exactly_the_pages_that_hold_it(mixed, data):
    store, pages, _ = mixed
    runs = [run for page in pages.values() for run in re.findall(r"[一-鿿]+", f"{page.title} {page.text}")]
    run = data.draw(st.sampled_from(runs))
    start = data.draw(st.integers(0, len(run) - 1))
    run = run[start : data.draw(st.integers(start + 1, len(run)))]
    hits = search(store, f'"{run}"', limit=1000, fold=False).hits
    holding = {page.id for page in pages.values() if run in f"{page.title} {page.text}"}
    assert {hit.id for hit in hits} == holding
    assert holding <= set(ids(store, run, snippets=False))
    assert set(ids(store, f'title:"{run}"', snippets=False)) == {
        p.id for p in pages.values() if run in p.title
    }
    for hit in hits:
        assert hit.snippet in pages[hit.id].text
        assert any(run in hit.snippet[a:b] for a, b in hit.highlights) == (run in pages[hit.id].text)


def holds(page, word):
    text = fold(f"{page.title} {page.text}")
    return (
        word in text
        if has_han(word)
        else stem([word])[0] in stem(LATIN_WORD.findall(f"{text} {fold(page.headings)}"))
    )


def combine(operator, left, right):
    test = {
        "AND": lambda page: left[1](page) and right[1](page),
        "OR": lambda page: left[1](page) or right[1](page),
        "ANDMAYBE": left[1],
    }.get(operator, lambda page: left[1](page) and not right[1](page))
    return f"({left[0]} {operator} {right[0]})".replace(" - ", " -"), test


leaves = st.sampled_from(WORDS).map(lambda word: (word, lambda page: holds(page, word))) | st.sampled_from(
    CHINESE
).map(lambda word: (f'"{word}"', lambda page: holds(page, word)))
expressions = st.recursive(
    leaves,
    lambda inner: (
        st.builds(combine, st.sampled_from(["AND", "OR", "ANDMAYBE", "ANDNOT", "NOT", "-"]), inner, inner)
        | inner.map(lambda part: (f"(NOT {part[0]})", lambda page: not part[1](page)))
    ),
    max_leaves=6,
)


@given(expressions)
def test_boolean_queries_match_as_in_python(mixed, expression):
    store, pages, _ = mixed
    text, test = expression
    assert set(ids(store, text, snippets=False)) == {page.id for page in pages.values() if test(page)}


@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 2), st.integers(0, 3)), max_size=40),
    st.integers(0, 9),
    st.booleans(),
)
def test_ranking_is_a_sort_that_keeps_the_first_of_each_group(hits, count, by_date):
    scores, dates, groups = np.array(hits, np.int64).reshape(-1, 3).T
    order = sorted(range(len(hits)), key=lambda n: (-dates[n] * by_date, -scores[n]))
    kept = [n for k, n in enumerate(order) if not groups[n] or groups[n] not in groups[order[:k]]]
    copies = [int((groups == groups[n]).sum()) - 1 if groups[n] else 0 for n in kept]
    first_by = dates if by_date else None
    rows, scores = np.arange(len(hits)), scores.astype(np.float32)
    ranked = rank(rows, scores, count, first_by, Groups.of(np.where(groups, groups, 9 + rows)))
    assert ranked.results == len(kept)
    assert (ranked.places.tolist(), ranked.copies.tolist()) == (kept[:count], copies[:count])
    assert rank(rows, scores, count, first_by).places.tolist() == order[:count]
