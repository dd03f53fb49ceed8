import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from whoosh import fields, index, sorting
from whoosh import query as wq
from whoosh.qparser import FuzzyTermPlugin, QueryParser
from whoosh.writing import IndexingError

from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.terms import Field, term_key
from pagekin.indexer.analysis.words import url_words
from pagekin.indexer.codec.schema import collection_schema
from pagekin.indexer.codec.searchers import whoosh_searcher
from pagekin.indexer.index.lexicon import Lexicon
from support.searching import ids, make_store, mixed_store, put, random_pages
from support.weighted_postings import weighted_searcher

PAGES = random_pages(60)
COMPARED = ("text", "title", "headings", "url", "site", "units")


@pytest.fixture(scope="module", params=[1, 2], ids=["one segment", "two segments"])
def pair(request, tmp_path_factory):
    """Our searcher, and a stock one over the same pages and analyzers."""
    blocks = [PAGES] if request.param == 1 else [PAGES[:40], PAGES[40:]]
    store = make_store(tmp_path_factory.mktemp("ours"), *blocks)
    schema = collection_schema(Analysis())
    stock = index.create_in(str(tmp_path_factory.mktemp("stock")), fields.Schema(**dict(schema.items())))
    with stock.writer() as writer:
        for page in PAGES:
            # One position stays free after the title.
            writer.add_document(
                id=page.id,
                text=f"{page.title} {page.text}",
                units=f"{page.title} gap {page.text}",
                title=page.title,
                headings=page.headings,
                url=url_words(page.url),
                site=page.url.split("/")[2],
                date=int(page.date.replace("-", "")),
            )
    with stock.searcher() as searcher:
        yield whoosh_searcher(store.snapshot(), store.catalog), searcher


@pytest.mark.parametrize("name", COMPARED)
def test_postings_equal_a_stock_index(pair, name):
    ours, stock = (searcher.reader() for searcher in pair)
    terms = [term for term in stock.lexicon(name) if term != b"gap"]
    assert list(ours.lexicon(name)) == terms != []
    kind = "positions" if name == "units" else "frequency"
    for term in terms:
        assert list(ours.postings(name, term).items_as(kind)) == list(
            stock.postings(name, term).items_as(kind)
        )
        assert ours.frequency(name, term) == stock.frequency(name, term)
        assert ours.doc_frequency(name, term) == stock.doc_frequency(name, term)


@pytest.mark.parametrize(
    "text",
    [
        "apples 熊猫",
        "title:pear OR title:北京 OR headings:red",
        "pear NOT red",
        'units:"red apple" OR units:电脑上市',
        "RUN*",
        "p?ar",
        "peer~",
        "[a TO q]",
        "site:other.org",
    ],
)
def test_queries_match_as_on_a_stock_index(pair, text):
    parser = QueryParser("text", pair[0].schema)
    parser.add_plugin(FuzzyTermPlugin())
    ours, stock = ({hit["id"] for hit in s.search(parser.parse(text), limit=None)} for s in pair)
    assert ours == stock != set()


def test_scores_facets_and_sorting_equal_a_stock_index(pair):
    # Stock Whoosh rounds the lengths of long fields, and these are short.
    query = wq.Or([wq.Term("title", "pear"), wq.Term("title", "电脑"), wq.Term("headings", "red")])
    ours, stock = (s.search(query, limit=None, groupedby="site", maptype=sorting.Count) for s in pair)
    assert dict(ours.items()) == pytest.approx(dict(stock.items()))
    assert ours.groups() == stock.groups()
    assert list(pair[0].search(query, limit=3).items()) == list(ours.items())[:3]
    for reverse in (False, True):
        by_date = sorting.FieldFacet("date", reverse=reverse)
        ours, stock = ([hit["id"] for hit in s.search(query, sortedby=by_date)] for s in pair)
        assert ours == stock


def test_whoosh_highlights_the_original_characters(tmp_path):
    store = make_store(tmp_path, ["ﬁne 圖書館 Apples"])
    hit = whoosh_searcher(store.snapshot(), store.catalog).find("text", "图书馆 apple")[0]
    marked = hit.highlights("text", hit["id"])
    assert ">圖書館</b>" in marked and ">Apples</b>" in marked


def test_open_dir_follows_commits_and_a_move(tmp_path):
    store, pages = mixed_store(tmp_path / "first")
    store.close()
    folder = shutil.move(tmp_path / "first", tmp_path / "moved")
    searcher = index.open_dir(str(folder / "index")).searcher()
    stored = {fields["id"]: (fields["url"], fields["title"]) for fields in searcher.documents()}
    assert stored == {page.id: (page.url, page.title) for page in pages.values()}
    assert searcher.doc_count() == len(pages)
    put(make_store(folder), ["quince"])
    assert [hit["id"] for hit in searcher.refresh().find("text", "quinces")] == ["quince"]
    assert len(list(folder.glob("index/*.toc*"))) == 1


def test_open_dir_has_the_collection_dictionary(tmp_path):
    make_store(tmp_path, ["新款笔记本"], analysis=Analysis(dictionary=("新款笔记本",)))
    assert len(index.open_dir(str(tmp_path / "index")).searcher().find("text", "新款笔记本")) == 1


def test_whoosh_cannot_write(tmp_path):
    store = make_store(tmp_path, ["apple"])
    opened = index.open_dir(str(store.index_folder))
    with pytest.raises(IndexingError), opened.writer() as writer:
        writer.delete_by_term("text", "appl")
    with pytest.raises(IndexingError), opened.writer() as writer:
        writer.add_document(id="pear", text="pear")
    assert opened.doc_count() == 1 and ids(store) == ["apple"]


def test_an_interrupted_export_leaves_the_last_toc(tmp_path, monkeypatch):
    store = make_store(tmp_path, ["apple"])
    sync = os.fsync

    def fail_on_toc(descriptor):
        if list(store.index_folder.glob("*.toc.*")):
            raise KeyboardInterrupt
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", fail_on_toc)
    with pytest.raises(KeyboardInterrupt):
        put(store, ["pear"])
    assert index.open_dir(str(store.index_folder)).doc_count() == 1
    assert ids(store) == ["apple", "pear"]


def test_the_toc_is_never_read(tmp_path):
    store = make_store(tmp_path, ["apple"])
    (store.index_folder / "_MAIN_999.toc").write_bytes(b"junk")
    assert len(whoosh_searcher(store.snapshot(), store.catalog).find("text", "apple")) == 1
    put(store, ["pear"])
    assert index.open_dir(str(store.index_folder)).doc_count() == 2


def test_an_empty_index(tmp_path):
    store = make_store(tmp_path)
    assert not len(whoosh_searcher(store.snapshot(), store.catalog).find("text", "apple"))
    assert index.open_dir(str(store.index_folder)).is_empty()


def test_compiling_whoosh_prints_no_warning(tmp_path):
    shutil.copytree(os.path.dirname(index.__file__), tmp_path / "whoosh", ignore=lambda *_: ["__pycache__"])

    def warnings_of(modules):
        command = [sys.executable, "-B", "-c", f"import {modules}, whoosh.codec.whoosh3"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr

    assert "SyntaxWarning" in warnings_of("whoosh")
    assert warnings_of("pagekin.indexer.search.parsing") == ""


@pytest.mark.parametrize("page_count", [40, 6000])  # Whoosh unites postings in two ways, by size
def test_a_boosted_or_is_a_dot_product(page_count):
    chance = np.random.default_rng(0)
    terms = sorted((term_key(f"w{n}", f), f, f"w{n}") for f in (Field.TEXT, Field.PAIRS) for n in range(6))
    lexicon = Lexicon.of(np.array([key for key, _, _ in terms], np.uint64), [text for _, _, text in terms])
    weights = chance.random((len(terms), page_count)) * (chance.random((len(terms), page_count)) < 0.2)
    weights[0] = 0
    searcher = weighted_searcher(
        lexicon,
        lambda n: (np.flatnonzero(weights[n]), weights[n][weights[n] > 0]),
        np.arange(page_count) + 100,
    )
    vector = chance.random(len(terms))
    query = wq.Or([wq.Term(f.name.lower(), t, boost=b) for (_, f, t), b in zip(terms, vector, strict=True)])
    products = vector @ weights
    best = np.argsort(-products)[:15]
    hits = searcher.search(query, limit=15)
    assert [hit["key"] for hit in hits] == (best + 100).tolist()
    assert [hit.score for hit in hits] == pytest.approx(products[best])
    assert list(searcher.lexicon("pairs")) == [b"w%d" % n for n in range(6)]
