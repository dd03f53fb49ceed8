"""Questions, partial matches, typos, synonyms and completions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from whoosh.support.levenshtein import damerau_levenshtein

from pagekin.browse.search import complete, matching_keys, search
from pagekin.browse.synonyms import set_synonyms, synonym_lines
from pagekin.core.errors import InputError
from pagekin.core.page import Page, Record
from pagekin.indexer.search.vocabulary import LatinWords
from pagekin.store.store import Store
from support.searching import ids, make_store, put, remove

MAIL, CROP, NOVA = "邮件服务器的搭建与配置", "剪裁图像", "星河Nova12手机"
RISE, SHARES, TRADE = "股市上涨", "A股股市", "IT行业的前景"
HOURS, CLOCK = "北京的上班时间", "北京时间八点"
NULLS, NOT_NULL = "A null value is missing", "Declare the column NOT NULL"
CREATE = "Write CREATE TABLE IF NOT EXISTS to be safe"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    chinese = [
        MAIL,
        "怎么做红烧肉",
        "服务器机房",
        CROP,
        NOVA,
        RISE,
        SHARES,
        "股票",
        TRADE,
        "汽车行业",
        HOURS,
        CLOCK,
    ]
    chinese += [
        "北京和上海",
        "C语言",
        "维生素C",
        "学习C++编程",
        "C#入门",
        "哪吒闹海",
        "许多少年",
        "T恤衫",
        "抚恤金",
    ]
    english = [
        "vacuum",
        "gaussian blur",
        "oil price",
        "oil and opec",
        "Pixel 8 review",
        "form",
        "from",
        "firms",
    ]
    english += [
        "net net income",
        "see example.net",
        "a long guide to ASP.NET and its many tools",
        "vitamin D",
    ]
    english += [
        "vitamin pills",
        NULLS,
        NOT_NULL,
        CREATE,
        "create a table that exists",
        "IT jobs",
        "bank jobs",
    ]
    return make_store(tmp_path_factory.mktemp("forgiving"), chinese, english)


@pytest.mark.parametrize(
    "query", ["邮件服务器怎么搭建", "怎样搭建邮件服务器？", "请问如何配置邮件服务器", "邮件服务器 搭建 教程"]
)
def test_a_question_finds_its_page_first(store, query):
    assert ids(store, query)[0] == MAIL
    assert "怎么做红烧肉" not in ids(store, query)
    assert not len(matching_keys(store, query)) and not ids(store, query, match="all")


@pytest.mark.parametrize(
    ("asked", "bare"),
    [
        ("怎么搭建服务器", "搭建服务器"),
        ("哪些股市", "股市"),
        ("how do I blur", "blur"),
        ("how many jobs", "jobs"),
    ],
)
def test_question_words_neither_exclude_nor_lift(store, asked, bare):
    assert ids(store, asked) == ids(store, bare) != []


@pytest.mark.parametrize(
    ("query", "page"), [("怎么", "怎么做红烧肉"), ("哪吒", "哪吒闹海"), ("许多少年", "许多少年")]
)
def test_question_words_count_alone_and_inside_other_words(store, query, page):
    found = search(store, query)
    assert [hit.id for hit in found.hits] == [page] and found.hits[0].highlights == ((0, len(query)),)


@pytest.mark.parametrize(
    ("query", "corrected", "page"),
    [
        ("vacum", "vacuum", "vacuum"),
        ("Gausian Blur -oil", "gaussian Blur -oil", "gaussian blur"),
        ("bulr", "blur", "gaussian blur"),
        ("gauussain", "gaussian", "gaussian blur"),
        ("ｖａｃｕｍ", "vacuum", "vacuum"),
        ("裁剪", "剪裁", CROP),
        ("如何裁剪图像", "如何剪裁图像", CROP),
        ("邮件务服器", "邮件服务器", MAIL),
    ],
)
def test_typos_are_corrected_and_shown(store, query, corrected, page):
    found = search(store, query)
    assert (found.corrected, found.hits[0].id) == (corrected, page) and found.hits[0].highlights
    assert not len(matching_keys(store, query))


@pytest.mark.parametrize(
    "query", ["form", "firm", "forms vacuum", '"vacum"', "oil -vacum", "blir", "上海 北京"]
)
def test_what_is_found_quoted_excluded_or_short_is_not_corrected(store, query):
    assert search(store, query).corrected is None


@pytest.mark.parametrize(
    "query",
    [
        "xqzzkv wprtln",
        "xqzzkv wprtln vacum",
        "鑫燚龘犇",
        "菣睺埓嚝股票",
        "鑫金燚龘犇",
        "site:a.com xqzzkv",
        "xqzzkv -oil",
    ],
)
def test_nonsense_finds_nothing(store, query):
    found = search(store, query)
    assert (found.total, found.relaxed, found.corrected) == (0, False, None)


def test_removed_pages_offer_no_words_and_keep_none_from_correction(tmp_path):
    store = make_store(tmp_path, ["secret vacum 裁剪", "vacuum 剪裁"])
    remove(store, "secret vacum 裁剪")
    assert [search(store, query).corrected for query in ("secrat", "vacum", "裁剪")] == [
        None,
        "vacuum",
        "剪裁",
    ]
    assert complete(store, "sec") == []


@given(
    st.lists(st.text("abcé", min_size=1, max_size=7), unique=True),
    st.text("abcé", min_size=2, max_size=7),
    st.integers(1, 2),
)
def test_the_quick_filters_lose_no_near_word(words, typed, edits):
    found = {word for _, word in LatinWords("".join(f"{word}\n" for word in words)).near(typed, edits)}
    assert found == {word for word in words if damerau_levenshtein(typed, word) <= edits}


@pytest.mark.parametrize("match", ["auto", "all"])
@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("股市 -A股", [RISE]),
        ("A股", [SHARES]),
        ("IT行业", [TRADE]),
        ("t恤", ["T恤衫"]),
        ("北京 -北京时间 -上海", [HOURS]),
        ("北京 ANDNOT 北京时间 NOT 上海", [HOURS]),
        ("C++", ["学习C++编程"]),
        ("c＃", ["C#入门"]),
        ("学习C++", ["学习C++编程"]),
        ('"学习C#"', []),
        ("c -C++ -C# -维生素", ["C语言"]),
        (".NET", ["a long guide to ASP.NET and its many tools", "see example.net"]),
    ],
)
def test_names_that_stop_words_and_punctuation_used_to_blur(store, query, pages, match):
    assert ids(store, query, match=match) == pages


def test_a_symbol_is_marked_whole(store):
    assert search(store, "c++").hits[0].highlights == ((2, 5),)


@pytest.mark.parametrize(
    ("query", "page"), [("vitamin d", "vitamin D"), ("IT jobs", "IT jobs"), ("it 行业", TRADE)]
)
def test_a_stop_word_that_is_a_name_counts(store, query, page):
    assert ids(store, query, match="all") == ids(store, query)[:1] == [page]


@pytest.mark.parametrize("query", ["THE JOBS", "it jobs", "it's jobs", "jobs AND"])
def test_other_stop_words_do_not(store, query):
    assert set(ids(store, query, match="all")) == {"IT jobs", "bank jobs"}


@pytest.mark.parametrize(
    ("typed", "ascii"),
    [
        ("北京 －上海", "北京 -上海"),
        ("oil –opec", "oil -opec"),
        ("oil —opec", "oil -opec"),
        ("「北京时间」", '"北京时间"'),
        ("『北京时间』", '"北京时间"'),
        ("＂北京时间＂", '"北京时间"'),
        ("-site：a.com oil", "oil"),
        ("（oil　ＯＲ　blur） －opec", "(oil OR blur) -opec"),
        ("gaus＊", "gaus*"),
    ],
)
def test_operators_as_input_methods_type_them(store, typed, ascii):
    assert ids(store, typed) == ids(store, ascii) != []
    assert list(matching_keys(store, typed)) == list(matching_keys(store, ascii))


@pytest.mark.parametrize(
    ("query", "page"), [("nova", NOVA), ("nova 12", NOVA), ("星河 nova", NOVA), ("pixel8", "Pixel 8 review")]
)
def test_model_names_are_split_and_joined(store, query, page):
    found = search(store, query)
    assert [hit.id for hit in found.hits] == [page] and not found.relaxed and found.hits[0].highlights
    assert ids(store, "nov") == ids(store, "ova") == []


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("NOT NULL", NOT_NULL),
        ("not null", NOT_NULL),
        ("CREATE TABLE IF NOT EXISTS", CREATE),
        ("create table if not exists", CREATE),
        ('oil -opec "', "oil and opec"),
    ],
)
def test_plain_text_has_no_operators(store, query, page):
    assert ids(store, query, plain=True)[0] == page


@pytest.fixture(scope="module")
def orchard(tmp_path_factory):
    def record(name, text, site="a.com", label="fruit"):
        return Record(Page(name, f"https://{site}/{name}", text=text), labels=(label,))

    pages = [record(f"red{n}", f"red apple number{'x' * n}") for n in range(40)]
    pages += [
        record("both", "a pear, " + "many other words " * 30 + "and a plum"),
        record("pear", "pear pear red"),
    ]
    pages += [
        record("plum", "plum jam", "b.com", "food"),
        record("far", "red " + "word " * 300, "c.com", "other"),
    ]
    return make_store(tmp_path_factory.mktemp("orchard"), pages)


def test_partial_matches_follow_the_full_ones_and_say_so(orchard):
    found = search(orchard, "pear plum")
    assert [(hit.id, hit.partial) for hit in found.hits] == [("both", False), ("pear", True), ("plum", True)]
    assert (found.relaxed, found.full_matches, found.total) == (True, 1, 3)
    assert found.facets["category"] == {"fruit": 2, "food": 1}
    assert [hit.score for hit in found.hits] == sorted((hit.score for hit in found.hits), reverse=True)


def test_many_full_matches_are_all_that_is_listed(orchard):
    found = search(orchard, "red apple")
    assert (found.total, found.relaxed) == (40, False)
    assert found.facets == search(orchard, "red apple", match="all").facets
    assert search(orchard, "red apple", match="any").total == 42


def test_one_common_word_does_not_list_every_page(orchard):
    assert ids(orchard, "red jam") == ["plum"]
    assert search(orchard, "red xqzzkv").total == 10


@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("pear plum -jam", {"both", "pear"}),
        ("pear plum site:b.com", {"plum"}),
        ('pear "plum"', {"both", "plum"}),
        ("pear AND plum", {"both"}),
        ("pear title:plum", set()),
        ('pear plum "jam red"', set()),
        ("plum (jam OR apple) pear -red", {"plum"}),
    ],
)
@pytest.mark.parametrize("match", ["auto", "any"])
def test_quotes_exclusions_fields_and_operators_bind(orchard, query, pages, match):
    found = set(ids(orchard, query, match=match))
    assert found == pages


def test_a_tick_gives_the_count_beside_it_or_else_searches_inside_it(orchard):
    for name, count in search(orchard, "pear plum").facets["category"].items():
        assert search(orchard, "pear plum", categories=[name]).total == count
    found = search(orchard, "red apple", categories=["other"])
    assert [hit.id for hit in found.hits] == ["far"] and found.relaxed
    assert found.facets["category"] == {"fruit": 40, "other": 1}


@pytest.mark.parametrize(("first", "second", "filler"), [("solar", "panel", "word"), ("太阳", "电池", "很")])
@pytest.mark.parametrize("others", [0, 12])
def test_words_that_stand_close_rank_higher(tmp_path, first, second, filler, others):
    def page(gap):
        return Page(f"gap{gap}", text=" ".join([first, *[filler] * gap, second, *[filler] * (20 - gap)]))

    store = make_store(tmp_path, [page(gap) for gap in [*range(9, 9 + others), 8, 3, 0]])
    assert ids(store, f"{first} {second}")[:2] == ["gap0", "gap3"]


def test_the_best_pages_lift_others_on_their_topic(tmp_path):
    close = [Page(f"best{n}", text=f"heat slab layer conduction transient wall{n}") for n in range(5)]
    rest = [Page("off", text="heat slab kitchen marble"), Page("on", text="heat slab conduction transient")]
    store = make_store(tmp_path, close + rest + [Page(f"p{n}", text=f"other{n}") for n in range(20)])
    assert ids(store, "heat slab layer problems")[5:] == ["on", "off"]


def test_synonyms_apply_at_once_and_never_to_strict_queries(tmp_path):
    pages = ["手提电脑降价", "笔记本降价", "new tv", "new television", "the United States", "apple", "fruit"]
    store, file = make_store(tmp_path / "c", pages), tmp_path / "synonyms.txt"
    assert ids(store, "tv") == ["new tv"]
    lines = (
        "# mine\r\n筆記本，手提电脑\r\n\r\ntv, television, telly\r\nUSA, united states\r\nfruit => apple\r\n"
    )
    file.write_text(lines, "utf-16")
    set_synonyms(Store(store.path), file)
    assert ids(store, "笔记本降价") == ["笔记本降价", "手提电脑降价"]
    assert ids(store, "手提电脑") == ["手提电脑降价", "笔记本降价"]
    assert ids(store, "televisions") == ["new television", "new tv"]
    found = search(store, "new telly")
    assert (found.total, found.relaxed, found.corrected) == (2, False, None)
    assert ids(store, "usa") == ["the United States"]
    assert (ids(store, "fruit"), ids(store, "apple")) == (["fruit", "apple"], ["apple"])
    assert (
        ids(store, '"tv"') == ids(store, "tv", match="all") == ["new tv"]
        and len(matching_keys(store, "tv")) == 1
    )
    with pytest.raises(InputError, match="line 2"):
        set_synonyms(store, ["a, b", "laptop notebook"])
    assert synonym_lines(store)[-1] == "fruit => apple"
    set_synonyms(store, [])
    assert ids(store, "tv") == ["new tv"]


def test_completions_come_from_pages_that_hold_the_words_before(tmp_path):
    store = make_store(
        tmp_path, ["red apples", "green apples", "red apricot", "an apron"], ["配置服务器", "服装 店", "服装"]
    )

    def offered(prefix, limit=10):
        return [(found.text, found.pages) for found in complete(store, prefix, limit)]

    assert offered("ap") == [("apples", 2), ("apricot", 1), ("apron", 1)]
    assert offered("a", 1) == [("apples", 2)]
    assert offered("Red ap") == [("Red apples", 1), ("Red apricot", 1)]
    assert offered("服") == [("服装", 2), ("服务器", 1)]
    assert offered("怎么配置服") == [("怎么配置服务器", 1)]
    assert offered("red_apr") == [("red_apricot", 1)]
    assert offered("") == offered("red ") == offered("zz") == offered("。") == []


def test_a_completion_typed_in_one_run_prefers_words_that_follow_the_run(tmp_path):
    store = make_store(tmp_path, ["pg_stat and a string", "pg_dump string"])
    assert [found.text for found in complete(store, "pg_st")] == ["pg_stat"]
    assert [found.text for found in complete(store, "pg st")] == ["pg string", "pg stat"]
    assert [found.text for found in complete(store, "pg_str")] == ["pg_string"]
    put(store, ["中华人民共和国", "走向共和"])
    assert [found.text for found in complete(store, "中华人民共")] == ["中华人民共和国"]


@pytest.mark.parametrize(
    "query", ["category:体育（国内）", "（category：体育（国内））", "category:「体育（国内）」"]
)
def test_a_category_keeps_its_full_width_marks(tmp_path, query):
    store = make_store(tmp_path, [Record(Page("a", text="news"), labels=("体育（国内）",)), "other"])
    assert ids(store, query) == ["a"]


def test_a_page_with_the_pieces_of_a_long_word_is_no_full_match(tmp_path):
    store = make_store(tmp_path, ["图书和书馆 red apple", "图书馆 red apple", "red apple", "apple red"])
    assert [hit.id for hit in search(store, "图书馆 red apple").hits if not hit.partial] == [
        "图书馆 red apple"
    ]


def test_nearness_does_not_reach_into_the_next_page(tmp_path):
    texts = [f"panel {'x ' * 123}solar", f"panel {'y ' * 123}solar"]
    assert len({hit.score for hit in search(make_store(tmp_path, texts), "solar panel").hits}) == 1
