"""The compiled counter against plain Python, as the index and the classifier each get it."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pagekin.classifier.counting import count_terms
from pagekin.core.page import Page
from pagekin.corpora.sample_site import articles
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field, fields_of, term_key
from pagekin.indexer.analysis.words import HAN, has_han, stem, url_words, words_for
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.counts import segment_counts

PIECES = [
    *("图书馆", "開放", "时间", "的", "一个", "A股", "T恤", "拾页小报", "𠀀", "中华人民共和国", "馆"),
    *("running", "run", "The", "doing", "ＧＤＰ", "café", "ﬁne", "слово", "𐐀", "2024", "x" * 41, "7" * 300),
    *("，", " ", "\n", "\u00ad", "\u2028"),
]
OWN_WORDS = Analysis(dictionary=("拾页小报",), stop_words=("馆", "时间", "running", "the run", "书 2024"))
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)
urls = st.just("") | texts.map("https://example.com/".__add__)
pages = st.builds(Page, url=urls, title=texts, text=texts, headings=texts)


def units(page):
    return re.findall(f"[{HAN}]|[^ {HAN}]+", fold(f"{page.title} {page.text}"))


def plain_terms(page, analysis):
    words = words_for(analysis)
    opening = [
        "" if unit in words.user_stop_words else unit if has_han(unit) else stem([unit])[0]
        for unit in units(page)[:48]
    ]
    pairs = [a + ("" if has_han(a) and has_han(b) else " ") + b for a, b in pairwise(opening) if a and b]
    fields = {
        Field.TEXT: words.terms(page.title) + words.terms(page.text),
        Field.TITLE: words.terms(page.title),
        Field.HEADINGS: words.terms(page.headings),
        Field.URL: words.terms(url_words(page.url)),
        Field.OPENING: filter(None, opening),
        Field.PAIRS: (pair for pair in pairs if pair not in words.user_stop_words),
    }
    return Counter(term_key(term, field) for field, terms in fields.items() for term in terms)


def plain_sketch(page):
    values, bins = [ord(unit) if has_han(unit) else term_key(unit) for unit in units(page)] + [0] * 3, {}
    for start in range(len(values) - 3):
        mixed = 0
        for value in values[start : start + 4]:
            mixed = ((mixed ^ mixed >> 15) + value) * 0x9E3779B1 % 2**32
        bins.setdefault(mixed >> 26, []).append(mixed)
    return [min(bins[n]) % 0xFFFF if n in bins else 0xFFFF for n in range(64)]


def check(block, analysis):
    segment, wanted = build_segment(block, analysis), [plain_terms(page, analysis) for page in block]
    for counts in (count_terms(block, analysis), segment_counts(segment)):
        assert counts.keys.tolist() == sorted(set().union(*wanted))
        assert counts.sketches.tolist() == list(map(plain_sketch, block))
        for (start, stop), own in zip(pairwise(counts.matrix.indptr), wanted, strict=True):
            keys, data = counts.keys[counts.matrix.indices[start:stop]], counts.matrix.data[start:stop]
            found = list(zip(keys.tolist(), data.tolist(), strict=True))
            assert found == sorted((key, min(count, 255)) for key, count in own.items())
    lexicon = segment.counted.lexicon
    assert list(map(term_key, lexicon.terms(), fields_of(lexicon.keys).tolist())) == lexicon.keys.tolist()
    for lengths, own, page in zip(segment.columns.lengths.tolist(), wanted, block, strict=True):
        sizes = Counter(fields_of(np.array(list(own.elements()), np.uint64)).tolist())
        assert lengths == [*(sizes[field] for field in range(Field.SITE)), bool(page.url)]


@given(st.lists(pages, max_size=4), st.sampled_from([Analysis(), OWN_WORDS]))
def test_any_pages_are_counted_as_plain_python_counts_them(block, analysis):
    check(block, analysis)


def test_a_block_with_many_words_and_a_word_past_the_largest_count():
    block = [Page(title=article.title, text="\n".join(article.paragraphs)) for article in articles()]
    block += [Page(text=" ".join(f"w{n}" for n in range(20_000))), Page(text="熊猫 panda " * 300)]
    for segmenter in ("rjieba", "jieba"):
        check(block, Analysis(segmenter))
