from collections import Counter
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pagekin.core.page import Page
from pagekin.corpora.sample_site import articles
from pagekin.indexer.analysis.folding import fold, fold_many, from_codes
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field, fields_of
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.copies import resemblance
from pagekin.indexer.index import merging
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.counts import segment_counts

PIECES = [
    "图书馆",
    "開放",
    "时间",
    "的",
    "running",
    "The",
    "ＧＤＰ",
    "café",
    "ﬁne",
    "，",
    " ",
    "\n",
    "\u00ad",
    "2024",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)
pages = st.builds(Page, title=texts, text=texts, headings=texts)


def terms(text, **settings):
    return words_for(Analysis(**settings)).terms(text)


def test_chinese_words_and_english_stems_in_one_page():
    assert terms("圖書館的開放時間：The ＧＤＰ of running Cafés") == [
        "图书馆",
        "开放",
        "时间",
        "gdp",
        "run",
        "cafe",
    ]


def test_a_user_dictionary_and_stop_words_hold_for_both_segmenters_and_leak_nowhere():
    for segmenter in ("rjieba", "jieba"):
        found = terms(
            "拾页小报记者 Reuters",
            segmenter=segmenter,
            dictionary=("拾頁小報",),
            stop_words=("记者", "reuters"),
        )
        assert found == ["拾页小报"]
        assert "拾页小报" not in terms("拾页小报记者", segmenter=segmenter)


def test_rjieba_cuts_as_jieba_does():
    text = "\n".join(paragraph for article in articles() for paragraph in article.paragraphs)
    fast, slow = Counter(terms(text)), Counter(terms(text, segmenter="jieba"))
    assert (fast & slow).total() > 0.99 * slow.total()


@given(st.lists(texts, max_size=5))
def test_folding_a_block_is_folding_each_character(many):
    codes, offsets = fold_many(many)
    for n, text in enumerate(many):
        assert from_codes(codes[offsets[n] : offsets[n + 1]]) == "".join(map(fold, text)) + " "


@given(st.lists(pages, max_size=6))
def test_a_blocks_counts_are_each_pages_terms(block):
    segment = build_segment(block, Analysis())
    counts, spelled = segment_counts(segment), segment.counted.lexicon.terms()
    fields = fields_of(counts.keys)
    for row, page in zip(counts.matrix.toarray(), block, strict=True):
        wanted = {
            Field.TEXT: terms(page.title) + terms(page.text),
            Field.TITLE: terms(page.title),
            Field.HEADINGS: terms(page.headings),
        }
        for field, own in wanted.items():
            assert {spelled[n]: row[n] for n in np.flatnonzero(row * (fields == field))} == Counter(own)


@given(st.lists(st.lists(st.tuples(pages, st.booleans()), min_size=1, max_size=4), min_size=1, max_size=3))
def test_merging_equals_building_from_the_live_pages(blocks):
    blocks = [[(page, live or not n) for n, (page, live) in enumerate(block)] for block in blocks]
    with patch.object(merging, "_SPAN_PLACES", 7):
        merged = merging.merge_segments(
            [build_segment([page for page, _ in block], Analysis()) for block in blocks],
            [np.array([live for _, live in block]) for block in blocks],
        )
    whole = build_segment([page for block in blocks for page, live in block if live], Analysis())
    for table in ("counted", "han", "latin"):
        np.testing.assert_equal(getattr(merged, table).to_arrays(), getattr(whole, table).to_arrays())
    np.testing.assert_equal(vars(merged.columns), vars(whole.columns))


def test_sketches_estimate_the_share_of_text_in_common():
    first, second = ("".join(p for a in articles()[n : n + 6] for p in a.paragraphs) for n in (0, 6))
    texts = [first, first + "版权所有，转载请注明出处。", first + second, second]
    sketches = build_segment([Page(text=text) for text in texts], Analysis()).columns.sketches
    footer, half, other = resemblance(sketches[[0, 0, 0]], sketches[1:])
    assert footer > 0.9 and 0.3 < half < 0.7 and other < 0.1
