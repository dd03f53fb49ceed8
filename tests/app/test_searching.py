"""Dates, meta fields, snippets and the new options, through Python, the command and the web app."""

import datetime

import pytest
from fastapi.testclient import TestClient
from lxml import html

from pagekin import Collection
from pagekin.core.errors import UsageError
from pagekin.web.app import create_app
from support.topics import pagekin, pagekin_json

LONG = "Nothing happens here. " * 30 + "The vacuum pump is loud. " + "Nothing happens there. " * 30
PAGES = [
    {
        "id": "a",
        "text": "news pump",
        "date": "2023-12-31",
        "author": "Li",
        "tags": ["x", "y"],
        "source": "wire",
    },
    {
        "id": "b",
        "text": "news vacuum",
        "date": "2024-01-01",
        "author": "li",
        "tags": ["y"],
        "stock": {"left": 3},
    },
    {"id": "c", "text": "news NOT NULL", "date": "2024-05-14", "author": "王", "free": True},
    {"id": "d", "text": LONG},
]


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("searching") / "c") as made:
        made.add(PAGES)
        yield made


def found(collection, query="", **options):
    return "".join(sorted(hit.id for hit in collection.search(query, **options).hits))


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        ({"after": "2024"}, "bc"),
        ({"before": "2024"}, "a"),
        ({"after": "2023/12/31", "before": "2024年5月"}, "ab"),
        ({"after": datetime.date(2024, 5, 14)}, "c"),
        ({"facets": {"date": ["2023", "2024-5"]}}, "ac"),
        ({"facets": {"author": "LI"}}, "ab"),
        ({"facets": {"author": ["li", "王"], "tags": "x"}}, "a"),
        ({"facets": {"stock.left": "3"}}, "b"),
        ({"facets": {"free": "true"}}, "c"),
        ({"facets": {"meta.source": "wire"}}, "a"),
        ({"facets": {"category": "unknown", "author": "nobody"}}, ""),
    ],
)
def test_filters(collection, options, pages):
    assert found(collection, **options) == pages


def test_filters_bind_corrections_and_partial_matches(collection):
    assert found(collection, "vacum pump") == "abd"
    assert found(collection, "vacum pump", after="2024") == "b"


def test_named_facets_are_counted(collection):
    facets = collection.search("news", facets={"author": "li", "tags": (), "date": ()}).facets
    assert facets["author"] == {"Li": 2, "王": 1} and facets["tags"] == {"y": 2, "x": 1}
    assert facets["date"] == dict.fromkeys(["2023", "2023-12", "2024", "2024-01"], 1)


def test_meta_facets_follow_changes(tmp_path):
    with Collection(tmp_path / "c") as collection:
        collection.add(PAGES)
        assert collection.search(facets="author").facets["author"] == {"Li": 2, "王": 1}
        collection.add([PAGES[0] | {"author": "Wu"}])
        collection.remove(pages=["c"])
        assert collection.search(facets="author").facets["author"] == {"Wu": 1, "li": 1}
        collection.add([{"id": "b", "author": "x" * 300, "tags": [], "stock": {}, "text": "news"}])
        assert collection.search(facets="author").facets["author"] == {"Wu": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"facets": "auther"}, "author"), ({"after": "01/02/2024"}, "2024-05-14"), ({"match": "most"}, "auto")],
)
def test_a_wrong_option_names_the_choices(collection, options, message):
    with pytest.raises(UsageError, match=message):
        collection.search(**options)


@pytest.mark.parametrize(
    ("text", "query", "start", "end"),
    [
        (LONG, "pump", "Nothing happens", "there."),
        ("今天没有事情发生。" * 30 + "熊猫来了。" + "明天也没有事情。" * 30, "熊猫", "今天", "事情。"),
        ("天气很好，" * 50 + "熊猫来了，" + "大家高兴，" * 50, "熊猫", "天气", "高兴，"),
        ("lengthy " * 90 + "pump " + "wordings " * 90, "pump", "lengthy ", " wordings"),
    ],
    ids=["sentences", "Chinese sentences", "clauses", "words"],
)
def test_snippets_are_cut_at_breaks(tmp_path, text, query, start, end):
    with Collection(tmp_path / "c") as collection:
        collection.add([{"text": text}, {"text": query}])
        whole, hit = sorted(collection.search(query).hits, key=lambda hit: len(hit.snippet))
    assert hit.snippet.startswith(start) and hit.snippet.endswith(end) and query in hit.snippet in text
    assert (hit.cut_before, hit.cut_after, whole.cut_before, whole.cut_after) == (True, True, False, False)


def test_the_command_says_what_it_changed(collection):
    printed = pagekin("search", collection.path, "vacum pump", "--facet", "author").stdout
    assert "Showing results for: vacuum pump" in printed and "author: Li 2" in printed
    assert "3 pages found: 1 with every word, and 2 with some." in printed
    assert "   …Nothing" in printed and "there.…" in printed


def test_the_command_and_the_api_agree(collection):
    client = TestClient(create_app(collection), base_url="http://localhost:8000")
    options = ["--plain", "--match", "any", "--facet", "author=王", "--after", "2024", "--before", "2025"]
    asked = {
        "q": "NOT NULL",
        "plain": True,
        "match": "any",
        "facet": "author=王",
        "after": "2024",
        "before": "2025",
    }
    (answer,) = pagekin_json("search", collection.path, "NOT NULL", *options)
    assert answer == client.get("/api/search", params=asked).json() and answer["hits"][0]["id"] == "c"
    completions = {"completions": [{"text": "vacuum", "pages": 2}]}
    assert (
        [client.get("/api/complete?q=vac").json()]
        == pagekin_json("complete", collection.path, "vac")
        == [completions]
    )
    assert client.get("/api/search?facet=nothing").status_code == 400


def test_the_screen_shows_corrections_and_keeps_options(collection):
    client = TestClient(create_app(collection), base_url="http://localhost:8000")
    screen = html.fromstring(client.get("/search?q=vacum+pump&plain=true&after=2020").text)
    assert "vacuum pump" in screen.get_element_by_id("corrected").text_content()
    assert "No page holds every word" in screen.get_element_by_id("relaxed").text_content()
    for form in screen.forms:
        assert {("plain", "true"), ("after", "2020")} <= set(form.form_values())


def test_the_text_of_links_lifts_a_page_and_follows_changes(tmp_path):
    def page(name, body):
        return {"url": f"https://a.com/{name}", "html": f"<html><body><p>{body}</p></body></html>"}

    with Collection(tmp_path / "c") as collection:
        collection.add([page("one", "Installing takes time"), page("two", "Installing takes patience")])
        for target in ("two", "one"):
            collection.add(
                [page("", f'Welcome to our site, and read about <a href="/{target}">installing</a> it')]
            )
            assert collection.search("install").hits[0].url.endswith(target)


def test_synonyms_from_the_command_reach_a_backup(tmp_path):
    with Collection(tmp_path / "c") as collection:
        collection.add(PAGES)
    (tmp_path / "s.txt").write_text("hoover, vacuum\n")
    pagekin("synonyms", tmp_path / "c", tmp_path / "s.txt")
    collection.backup(tmp_path / "copy")
    assert found(Collection(tmp_path / "copy"), "hoover") == "bd"
    assert pagekin_json("synonyms", tmp_path / "c", "--clear") == [{"synonyms": []}]
