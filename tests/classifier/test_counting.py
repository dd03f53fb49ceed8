"""The compiled counter gives what the index would hold."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pagekin.classifier.counting.pages import count_terms
from pagekin.core.page import Page
from pagekin.corpora.sample_site import articles
from pagekin.indexer.analysis.settings import Analysis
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


def check(block, analysis):
    ours, indexed = count_terms(block, analysis), segment_counts(build_segment(block, analysis))
    indexed.matrix.sort_indices()
    assert ours.keys.tolist() == indexed.keys.tolist() and ours.matrix.shape == indexed.matrix.shape
    for part in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(ours.matrix, part), getattr(indexed.matrix, part))
    assert np.array_equal(ours.sketches, indexed.sketches)


@given(st.lists(pages, max_size=4), st.sampled_from([Analysis(), OWN_WORDS]))
def test_any_pages_are_counted_as_the_index_counts_them(block, analysis):
    check(block, analysis)


def test_a_block_with_many_words_and_a_word_past_the_largest_count():
    block = [Page(title=article.title, text="\n".join(article.paragraphs)) for article in articles()]
    block += [Page(text=" ".join(f"w{n}" for n in range(20_000))), Page(text="熊猫 panda " * 300)]
    for segmenter in ("rjieba", "jieba"):
        check(block, Analysis(segmenter))
