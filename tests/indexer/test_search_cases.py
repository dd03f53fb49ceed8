import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagekin.browse.search import matching_keys, search
from pagekin.browse.similar import similar
from pagekin.core.errors import DamagedError, InputError, NotFoundError, UsageError
from pagekin.core.page import Page, Record
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.catalog.labels import Labelling, Origin
from pagekin.indexer.search import scoring
from pagekin.store.store import Store
from support.searching import ids, make_store, predict, put, random_pages, remove

PANDA, CAT, LAPTOP = "周末去看熊猫展览", "我家 猫 " + "每天晒太阳，" * 40, "新款笔记本电脑上市"
LIBRARY, SIMPLE, GDP = "圖書館開放時間調整", "图书馆闭馆", "２０２４年ＧＤＰ增长"
HAMLET = "To be, or not to be"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    chinese = [PANDA, CAT, LAPTOP, LIBRARY, SIMPLE, GDP, "旧电脑，上市公司"]
    english = ["pear", "apple pear", "apple", HAMLET, "Cafe\u0301 ﬁsh, dying possibilities"]
    return make_store(tmp_path_factory.mktemp("search"), chinese, english)


def marked(store, query):
    hit = search(store, query).hits[0]
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_a_substring_ranks_below_a_word(store):
    assert ids(store, "猫") == [CAT, PANDA]


@pytest.mark.parametrize("query", ['"电脑上市"', '"新款笔记本"', "笔记本", "“记本电”", "笔记本的上市"])
def test_any_run_of_characters_is_found(store, query):
    assert ids(store, query) == [LAPTOP]


def test_order_and_punctuation_count_in_a_phrase(store):
    assert ids(store, '"上市电脑"') == ids(store, '"脑上市公"') == []
    assert ids(store, '"电脑，上市公司"') == ["旧电脑，上市公司"]


@pytest.mark.parametrize(
    ("query", "marks"),
    [
        ("笔记本电脑", ["笔记本电脑"]),
        ("2024", ["２０２４"]),
        ("gdp", ["ＧＤＰ"]),
        ('"2024年gdp"', ["２０２４年ＧＤＰ"]),
        ("图书馆 时间", ["圖書館", "時間"]),
        ("圖書館 閉館", ["图书馆闭馆"]),
        ("cafe fish", ["Cafe\u0301", "ﬁsh"]),
        ("die possible", ["dying", "possibilities"]),
        ("poss*", ["possibilities"]),
        ('"be or"', ["be, or"]),
        ("apple -pear", ["apple"]),
    ],
)
def test_highlights_lie_on_the_original_characters(store, query, marks):
    assert marked(store, query) == marks


@pytest.mark.parametrize(
    "query", ["apple NOT pear", "apple ANDNOT pear", "apple -pear", "-pear apple", "apple AND NOT(pear)"]
)
def test_exclusion(store, query):
    assert ids(store, query) == ["apple"]


@pytest.mark.parametrize("query", ['"apple', "(apple", "NOT NOT apple", "apple)", "the apple", "apples ?"])
def test_untidy_queries(store, query):
    assert ids(store, query) == ["apple", "apple pear"]


@pytest.mark.parametrize("query", ["NOT", "to be", "the OR be", '"not to be"'])
def test_stop_words_alone_are_found(store, query):
    assert ids(store, query) == [HAMLET]


@pytest.mark.parametrize(
    "query", ["。。。", "()", '""', "-", "-。", "http://example.com/a", "note: apple", "site:"]
)
def test_a_query_with_nothing_to_find_is_not_an_empty_one(store, query):
    assert not len(matching_keys(store, query))


SYNTAX = [
    *'()"-*^: ~',
    " AND ",
    " OR ",
    "NOT ",
    " ANDNOT ",
    " ANDMAYBE ",
    "title:",
    "site:",
    "category:",
    "url:",
]


@given(
    st.lists(
        st.sampled_from([*SYNTAX, "apple", "猫", "2", "0", "the", "\ud800"]) | st.text(max_size=2),
        max_size=12,
    )
)
def test_any_query_gives_results_or_a_message(store, parts):
    try:
        found = search(store, "".join(parts))
    except InputError:
        return
    assert len(found.hits) == min(found.results, 10)


@pytest.mark.parametrize("query", ["a" * 1001, "(" * 500 + "a", "NOT " * 200 + "a", "x " * 101, '"a b"~3'])
def test_queries_past_the_limits_are_refused(store, query):
    with pytest.raises(InputError):
        search(store, query)


def test_a_query_may_not_read_more_than_the_index(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_SPARE_WORK", 0)
    store = make_store(tmp_path, ["猫，" * 500])
    assert search(store, "猫").total == 1
    with pytest.raises(InputError, match="whole index"):
        search(store, '"猫 猫 猫"')


@pytest.mark.parametrize("options", [{"sort": "size"}, {"sources": ["x"]}, {"limit": -1}, {"offset": -1}])
def test_wrong_options(store, options):
    with pytest.raises(UsageError):
        search(store, **options)


def test_an_empty_collection(tmp_path):
    store = make_store(tmp_path)
    for query in ("", 'a* "猫" apple site:a category:b'):
        assert search(store, query, sort="date", sites=["a"]).facets == {
            "category": {},
            "site": {"a": 0},
            "source": {},
        }


def test_the_title_counts_and_can_be_asked_for(tmp_path):
    pages = [
        Page("text", title="news", text="red apple 熊猫"),
        Page("title", title="red apple 熊猫", text="news"),
    ]
    store = make_store(tmp_path, pages)
    for query in ("apple", '"red apple"', "熊猫"):
        assert ids(store, query) == ["title", "text"]
    for query in ("title:apple", 'title:"red apple"', "title:猫", "title:app*", "title:(red apple)"):
        assert ids(store, query) == ["title"]
    assert ids(store, '"news red"') == []
    assert search(store, "apple").hits[0].title_highlights == ((4, 9),)


def test_the_collection_dictionary_applies_to_queries(tmp_path):
    store = make_store(
        tmp_path, ["新款笔记本", "笔记本的新款"], analysis=Analysis(dictionary=("新款笔记本",))
    )
    assert ids(store, "新款笔记本") == ["新款笔记本"]


def test_the_snippet_goes_where_most_words_are(tmp_path):
    filler = "Nothing happens here. "
    text = filler * 3000 + "A pear fell. " + filler * 40 + "One apple met a pear today. " + filler * 40
    hit = search(make_store(tmp_path, [Page("a", text=text)]), "pear apple").hits[0]
    assert hit.snippet in text and len(hit.snippet) < 300
    assert [hit.snippet[a:b] for a, b in hit.highlights] == ["apple", "pear"]


@pytest.fixture
def labelled(tmp_path):
    def record(name, site, date, *labels):
        return Record(Page(name, f"https://{site}/{name}", text=f"news {name}", date=date), labels=labels)

    store = make_store(
        tmp_path,
        [
            record("goal", "example.com", "2024-01-02", "sports/football", "sports/results"),
            record("dunk", "news.example.com", "2024-03-01"),
            record("bank", "badexample.com", "", "money matters"),
            record("odd", "other.org", "2023-01-01"),
            record("new", "other.org", "2022-01-01"),
        ],
    )
    predict(store, {"goal": (("wrong",), 0.99), "dunk": (("sports/basketball",), 0.75), "odd": ((), 0.25)})
    return store


def test_facets(labelled):
    assert search(labelled, "news").facets == {
        "category": {"sports": 2, "unknown": 2, "money matters": 1}
        | dict.fromkeys(["sports/basketball", "sports/football", "sports/results"], 1),
        "site": {"example.com": 2, "other.org": 2, "badexample.com": 1, "news.example.com": 1},
        "source": {"given": 2, "predicted": 1},
    }


def test_a_ticked_facet_keeps_its_other_counts(labelled):
    found = search(labelled, categories=["sports", "money matters"], sites=["Example.com"])
    assert [(h.id, h.given, h.confidence) for h in found.hits] == [
        ("goal", True, None),
        ("dunk", False, 0.75),
    ]
    assert found.facets["site"] == {"example.com": 2, "badexample.com": 1, "news.example.com": 1}
    assert found.facets["category"]["money matters"] == 0
    assert ids(labelled, sources=["predicted"]) == ["dunk"]


def test_filters_in_the_query(labelled):
    assert ids(labelled, "site:example.com") == ids(labelled, "category:sports") == ["goal", "dunk"]
    assert ids(labelled, 'category:"money matters" OR site:org -category:sport') == ["bank", "odd", "new"]
    assert ids(labelled, "news -category:unknown -site:https://example.com/") == ["bank"]
    keys = matching_keys(labelled, "news", categories=["unknown"], sites=["other.org"])
    assert list(labelled.catalog.pages.ids(keys).values()) == ["odd", "new"]


def test_sorting(labelled):
    assert ids(labelled, sort="date") == ["dunk", "goal", "odd", "new", "bank"]
    assert ids(labelled, sort="confidence") == ["goal", "bank", "dunk", "odd", "new"]


def test_changes_by_another_writer_show_at_once(labelled):
    assert ids(labelled, "category:sports") == ["goal", "dunk"]
    other = Store(labelled.path)
    key_of = other.catalog.pages.key_of
    other.catalog.labels.write([Labelling(key_of("odd"), ("sports",), Origin.PAGE)], "")
    assert ids(labelled, "category:sports") == ["goal", "dunk", "odd"]
    predict(other, {"new": (("sports",), 0.5)})
    assert ids(labelled, "category:sports") == ["goal", "dunk", "odd", "new"]
    put(other, [Page("dunk", text="other text, which the prediction was not for")])
    assert ids(labelled, "category:sports") == ["goal", "odd", "new"]
    with other.index_lock("remove"):  # so the index cannot catch up
        other.catalog.pages.remove([key_of("goal")])
        assert ids(labelled, "category:sports") == ["odd", "new"]


def test_a_label_does_not_make_a_search_read_the_predictions_again(labelled, monkeypatch):
    assert ids(labelled, "category:sports") == ["goal", "dunk"]
    monkeypatch.setattr(labelled.catalog.predictions, "read", None)
    labelled.catalog.labels.write(
        [Labelling(labelled.catalog.pages.key_of("odd"), ("sports",), Origin.PAGE)], ""
    )
    assert ids(labelled, "category:sports") == ["goal", "dunk", "odd"]
    labelled.catalog.labels.undo(None)
    assert ids(labelled, "category:sports") == ["goal", "dunk"]


def test_a_search_forgets_a_write_that_was_rolled_back(labelled):
    with suppress(ZeroDivisionError), labelled.catalog.db.write():
        labelled.catalog.labels.write(
            [Labelling(labelled.catalog.pages.key_of("odd"), ("new",), Origin.PAGE)], ""
        )
        assert ids(labelled, "category:new") == ["odd"]
        raise ZeroDivisionError
    assert ids(labelled, "category:new") == []


def test_a_search_catches_up_once_the_lock_of_a_killed_writer_is_free(tmp_path):
    store = make_store(tmp_path, ["old news"])
    files = {path: path.read_bytes() for path in store.index_folder.iterdir()}
    put(Store(tmp_path), ["late news"])
    for path, data in files.items():  # as if the writer had not got as far as the index
        if not path.exists() or path.read_bytes() != data:
            path.write_bytes(data)
    with Store(tmp_path).index_lock("add"):
        assert ids(store, "late") == []
    assert ids(store, "late") == ["late news"]


def test_readers_see_whole_states_while_a_writer_works(tmp_path):
    store, other = make_store(tmp_path), Store(tmp_path)

    def write():
        for n in range(12):
            put(other, [Record(Page(f"{n}{x}", text=f"news {n}{x}"), labels=(x,)) for x in "ab"])
            if n % 3 == 2:
                other.catalog.pages.remove([other.catalog.pages.key_of(f"{n - 1}{x}") for x in "ab"])

    def read(writing):
        while not writing.done():
            found = search(store, "news", limit=100, fold=False)
            counts = found.facets["category"]
            assert counts.get("a", 0) * 2 == counts.get("b", 0) * 2 == found.total == len(found.hits)

    with ThreadPoolExecutor(3) as threads:
        writing = threads.submit(write)
        for task in [writing, threads.submit(read, writing), threads.submit(read, writing)]:
            task.result()
    assert search(store).total == 16


def test_near_copies_fold_and_pages_do_not_overlap(tmp_path):
    story = " ".join(f"word{n}" for n in range(200))
    copies = [Page(f"copy{n}", text=f"news news {story} end{n}") for n in range(30)]
    others = [Page(f"other{n}", text="news " + " ".join(f"w{n}x{k}" for k in range(300))) for n in range(5)]
    store = make_store(tmp_path, copies + others)
    paged = [search(store, "news", limit=2, offset=offset) for offset in (0, 2, 4, 6)]
    assert {(found.total, found.results) for found in paged} == {(35, 6)}
    hits = [(hit.id, hit.copies) for found in paged for hit in found.hits]
    assert hits == [("copy0", 29), *((page.id, 0) for page in others)]
    assert search(store, "end7").hits[0].copies == 0
    assert len(matching_keys(store, "news")) == 35


@pytest.mark.parametrize(
    "name",
    [
        "counted.places",
        "counted.offsets",
        "han.places",
        "han.offsets",
        "latin.ends",
        "stretch_pages",
        "columns.sites",
    ],
)
@pytest.mark.usefixtures("both_ways")
def test_damage_names_the_remedy(tmp_path, name):
    file = make_store(tmp_path / "good", random_pages(20)).snapshot().segments[0].file
    data, part = file.path.read_bytes(), file.arrays[name].tobytes()
    start = data.index(part)
    file.path.unlink()
    file.path.write_bytes(data[:start] + b"\x7f" * len(part) + data[start + len(part) :])
    with pytest.raises(DamagedError, match="rebuild"):
        search(Store(tmp_path / "good"), "pear 熊猫 app*")


def test_searching_loads_no_heavy_library(store):
    code = (
        "import sys, pathlib, pagekin.store.store, pagekin.browse.search as job;"
        "assert job.search(pagekin.store.store.Store(pathlib.Path(sys.argv[1])), '熊猫').total;"
        "print(*{'numba', 'scipy', 'sklearn', 'lxml', 'jieba'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, store.path], capture_output=True, text=True, check=True
    )
    assert (done.stdout.strip(), done.stderr) == ("", "")


def test_similar_pages_by_cosine(tmp_path):
    texts = ["red apple pie", "red apple tart", "red car", "blue sky", "red apple pie recipe", "the"]
    store = make_store(tmp_path, texts[:3], texts[3:])
    remove(store, texts[4])
    hits = similar(store, texts[0])
    assert [hit.id for hit in hits] == texts[1:3]
    red, apple, pie, tart = 1 + np.log(7 / (np.array([4, 3, 2, 1]) + 1))
    lengths = np.linalg.norm([red, apple, pie]) * np.linalg.norm([red, apple, tart])
    assert hits[0].score == pytest.approx((red**2 + apple**2) / lengths, abs=1e-5)
    assert similar(store, "blue sky") == similar(store, "the") == []
    with pytest.raises(NotFoundError):
        similar(store, "nothing")
