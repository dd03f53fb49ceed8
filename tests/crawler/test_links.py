from collections import Counter
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin import Collection
from pagekin.core.page import Page, Record
from pagekin.core.urls import join_url, loose_url
from pagekin.crawler.html.parse import parse_html
from pagekin.ingest.add import add
from support.sites import Crawler, Reply, page


def html(text, *links):
    return f"<nav>{''.join(f'<a href={url}>{words}</a>' for url, words in links)}</nav><p>{text}</p>"


def graph(catalog):
    """The edges and the anchor texts, by the last part of each page's id."""
    keys = catalog.pages.keys()
    names = {key: page_id.rpartition("/")[2] for key, page_id in catalog.pages.ids(keys).items()}
    edges = sorted((names[a], names[b]) for a, b in zip(*catalog.links.edges(keys), strict=True))
    return edges, {names[key]: texts for key, texts in catalog.links.anchor_texts(keys).items()}


def test_an_anchor_text_is_what_the_link_shows():
    links = """<a href=a> one <b>two</b><script>x()</script></a><a href=a#end>one two</a><a href=a>more</a>
        <a href=b><img alt="a map"></a><a href=c title=tip></a><iframe src=d>no frames</iframe>"""
    found = [(url[9:], text) for url, text in parse_html(links, "http://e/").anchors]
    assert found == [("a", "one two"), ("a", "more"), ("b", "a map"), ("c", "tip"), ("d", "")]


def test_a_crawl_stores_links_and_keeps_them_current(serve, crawler):
    site = serve(
        {
            "/": html(
                "Home.",
                ("/a?utm_source=menu", "Apples"),
                ("/b", "Beans"),
                ("/", "Home"),
                ("http://e.example/", "Out"),
            ),
            "/a": html("About apples.", ("/b", "Beans"), ("/b", "pulses")),
            "/b": page("About beans.", "/a", head='<meta name="robots" content="nofollow">'),
        }
    )
    crawler(site.url)
    catalog = crawler.store.catalog
    texts = {"a": {"Apples": 1}, "b": {"Beans": 2, "pulses": 1}}
    assert graph(catalog) == ([("", "a"), ("", "b"), ("a", "b")], texts)

    version = catalog.links.version
    assert crawler(site.url, refresh=True).unchanged == 3 and catalog.links.version == version
    site.routes["/a"] = html("About apples.", ("/", "Start"))
    assert crawler(site.url, refresh=True).unchanged == 3 and catalog.links.version > version
    assert graph(catalog)[1] == {"": {"Start": 1}, "a": {"Apples": 1}, "b": {"Beans": 1}}
    site.routes["/a"] = Reply(status=404)
    crawler(site.url, refresh=True)
    assert graph(catalog) == ([("", "b")], {"b": {"Beans": 1}})


@pytest.mark.parametrize("base_url", [None, "https://www.e.example/"])
def test_a_folder_links_its_files(tmp_path, base_url):
    (tmp_path / "site/新 闻").mkdir(parents=True)
    (tmp_path / "site/a.html").write_text(html("One.", ("新%20闻/", "News")), "utf-8")
    (tmp_path / "site/新 闻/index.html").write_text(html("Two.", ("../a.html#top", "Up")), "utf-8")
    with Collection(tmp_path / "c") as collection:
        collection.add(tmp_path / "site", base_url=base_url)
        edges, texts = graph(collection.store.catalog)
    assert edges == [("a.html", "index.html"), ("index.html", "a.html")]
    assert texts == {"a.html": {"Up": 1}, "index.html": {"News": 1}}


NAMES = st.sampled_from("abcd")
VERSIONS = st.tuples(NAMES, st.lists(st.tuples(NAMES, st.sampled_from(["x", "y"])), max_size=4))


@settings(max_examples=25)
@given(st.lists(st.lists(VERSIONS, max_size=4) | NAMES, max_size=6))
def test_links_are_those_of_each_page_as_it_was_last_added(tmp_path_factory, steps):
    store, truth = Crawler(tmp_path_factory.mktemp("links")).store, {}
    for step in steps:
        if isinstance(step, str):
            store.catalog.pages.remove(
                store.catalog.pages.find([f"http://e/{step}"]).get(f"http://e/{step}", [])
            )
            truth.pop(step, None)
        else:
            add(
                store,
                [Record(Page(f"http://e/{n}", f"http://e/{n}"), html(n, *own)) for n, own in step],
                jobs=1,
            )
            truth |= {name: {link for link in own if link[0] != name} for name, own in step}
    edges = sorted({(name, to) for name, own in truth.items() for to, _ in own if to in truth})
    counts = Counter(link for own in truth.values() for link in own)
    texts = {to: {text: n for (at, text), n in counts.items() if at == to} for _, to in edges}
    assert graph(store.catalog) == (edges, texts)
    assert store.catalog.db.value("SELECT count(*) FROM anchors") == len(counts)
    store.close()


def test_edges_stay_within_the_pages_asked_for(crawler):
    urls = [f"http://e/{n}" for n in range(4)]
    add(crawler.store, [Record(Page(u, u), html(u, *((to, "x") for to in urls))) for u in urls], jobs=1)
    links = crawler.store.catalog.links
    assert [side.tolist() for side in links.edges([1, 3])] == [[1, 3], [3, 1]]
    assert [side.tolist() for side in links.edges([1], [1, 4])] == [[1], [4]]
    assert [len(side) for side in links.edges([])] == [0, 0]


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("c.html", "/a//b/c.html"),
        ("../c", "/a//c"),
        ("./c//d?x=//", "/a//b/c//d?x=//"),
        ("?p=2", "/a//b/?p=2"),
    ],
)
def test_an_empty_segment_of_a_path_is_kept(address, url):
    assert parse_html(f'<a href="{address}">c</a>', "http://e/a//b/").links == ["http://e" + url]


@given(st.lists(st.sampled_from(["a", "b.c", ".", "..", "x;y"]), max_size=4), st.data())
def test_joining_agrees_with_the_standard_library_where_no_segment_is_empty(segments, data):
    base = data.draw(st.sampled_from(["http://e", "http://e/", "https://e:81/p/q?r=/s", "http://e/p/q/"]))
    address = (
        data.draw(st.sampled_from(["", "/"]))
        + "/".join(segments)
        + data.draw(st.sampled_from(["", "?k=../v"]))
    )
    assert join_url(base, address) == urljoin(base, address)


@given(
    st.lists(
        st.sampled_from(["www.", "e.com", "E", "/", "/a", "/.", "..", "_~", ":80", "%41", "?"]), max_size=6
    )
)
def test_the_quick_key_of_a_plain_url_is_the_same(parts):
    url = "http://" + "".join(parts)
    assert loose_url(url) == loose_url(" " + url)
