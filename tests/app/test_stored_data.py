"""Ordinary commands lose nothing, and touch only what they were asked to."""

import csv
import json
import multiprocessing
import os
import threading

import pytest

from pagekin import Collection, PagekinError
from support.operating import read_only, record, trained  # noqa: F401
from support.sites import Reply, page, redirect, serve, tree  # noqa: F401
from support.topics import pagekin, pagekin_json

QUICK = {"delay": 0, "jobs": 1}
WHOLE = {
    "id": "a",
    "url": "http://e.com/a",
    "title": "=Title",
    "text": "first text",
    "headings": "Heading",
    "description": "About",
    "date": "2024-05-14",
    "meta": {"author": "someone", "desk": "news"},
}


@pytest.fixture
def collection(tmp_path):
    with Collection(tmp_path / "c") as made:
        yield made


def ids(collection, query="", **options):
    return {hit.id for hit in collection.search(query, limit=100, fold=False, **options).hits}


def exported(collection, tmp_path):
    collection.export(tmp_path / "seen.jsonl")
    return [json.loads(line) for line in (tmp_path / "seen.jsonl").read_text("utf-8").splitlines()]


SITES = {
    "plain": "https://e.com/",
    "sub": "http://a.e.com/",
    "81": "http://e.com:81/",
    "sub81": "http://a.e.com:81/",
    "other": "http://ne.com/",
    "ip1": "http://127.0.0.1:8001/",
    "ip3": "http://127.0.0.1:8003/",
    "six": "http://[::1]:81/",
}


@pytest.mark.parametrize(
    ("site", "wanted"),
    [
        ("E.com", {"plain", "sub", "81", "sub81"}),
        ("e.com:81", {"81", "sub81"}),
        ("http://a.e.com:81/x", {"sub81"}),
        ("https://e.com:443", {"plain", "sub"}),
        ("127.0.0.1:8003", {"ip3"}),
        ("127.0.0.1", {"ip1", "ip3"}),
        ("0.1", set()),
        ("[::1]:81", {"six"}),
    ],
)
def test_a_site_is_a_host_and_port(collection, site, wanted):
    collection.add({"id": name, "url": url, "text": name} for name, url in SITES.items())
    assert ids(collection, sites=site) == ids(collection, f'site:"{site}"') == wanted
    assert collection.search().facets["site"]["127.0.0.1:8003"] == 1
    assert ids(collection, "site:127.0.0.1:8003") == {"ip3"}
    collection.remove(sites=site)
    assert ids(collection) == set(SITES) - wanted


@pytest.mark.parametrize("name", ["all.csv", "all.tsv", "all.xlsx", "all.jsonl"])
def test_an_export_added_back_changes_nothing(collection, tmp_path, name):
    collection.add([WHOLE, {"text": "no id, URL or title", "labels": ["x"]}, {"id": "7", "text": "bare"}])
    before = exported(collection, tmp_path)
    collection.export(tmp_path / name)
    result = collection.add(tmp_path / name)
    assert (result.unchanged, result.skipped, result.labelled) == (3, 0, 0)
    assert exported(collection, tmp_path) == before and ids(collection, "first") == {"a"}


def test_an_import_replaces_what_it_holds_and_keeps_the_rest(collection):
    collection.add([WHOLE, {"id": "b", "text": "in one call"}, {"id": "b", "title": "Late"}])
    collection.add({"id": "a", "title": "Edited", "meta": {"desk": "sport", "author": ""}})
    wanted = WHOLE | {"title": "Edited", "meta": {"author": "someone", "desk": "sport"}}
    assert {name: getattr(collection.page("a"), name) for name in WHOLE} == wanted
    assert (ids(collection, "first edited"), ids(collection, "late call")) == ({"a"}, {"b"})
    collection.add({"id": "a", "html": "<title>Blank now</title>"})
    assert (collection.page("a").text, collection.page("a").date) == ("", "2024-05-14")
    assert collection.check().ok


def test_a_crawl_keeps_imported_fields(collection, serve):  # noqa: F811
    site = serve({"/": page("crawled words")})
    collection.add({"url": site.url + "/", "text": "old words", "date": "2024-05-14", "owner": "someone"})
    collection.crawl(site.url, **QUICK)
    stored = collection.page(site.url)
    assert (stored.text, stored.date, stored.meta) == ("crawled words", "2024-05-14", {"owner": "someone"})


def test_no_output_is_written_inside_a_collection(trained, tmp_path):  # noqa: F811
    (tmp_path / "q.csv").write_text("text\nwa wb\n")
    (tmp_path / "link.html").symlink_to(trained.path / "catalog.sqlite")
    for arguments in (
        ["classify", trained.path, tmp_path / "q.csv", "-o", trained.path / "catalog.sqlite"],
        ["evaluate", trained.path, "--report", tmp_path / "link.html"],
        ["compare", trained.path, "--report", trained.path / "index" / "manifest.json"],
    ):
        assert "inside the collection" in pagekin(*arguments, status=2).stderr
    other = Collection(tmp_path / "other")
    other.add(WHOLE)
    for write in (
        lambda path: other.export(path),
        lambda path: other.backup(path),
        lambda path: other.crawl("http://127.0.0.1:9/", warc=path),
    ):
        with pytest.raises(PagekinError, match="inside the collection"):
            write(trained.path / "models" / "x.warc")
    assert trained.check().ok


def label_later(path, closed):
    closed.wait()
    with Collection(path) as child:
        child.label("child", pages=[f"p{n}" for n in range(10)])


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
@pytest.mark.parametrize("open_in_a_thread", [False, True])
def test_a_forked_child_stores_its_labels_or_fails(tmp_path, open_in_a_thread):
    context, opened, ended = multiprocessing.get_context("fork"), threading.Event(), threading.Event()
    closed = context.Event()
    with Collection(tmp_path / "c") as parent:
        parent.add([record(n) for n in range(10)], jobs=1)
        thread = threading.Thread(
            target=lambda: (open_in_a_thread and parent.info(), opened.set(), ended.wait())
        )
        thread.start()
        opened.wait()
        child = context.Process(target=label_later, args=(parent.path, closed))
        child.start()
        assert parent.info().pages == 10
        ended.set()
        thread.join()
    closed.set()
    child.join()
    assert (child.exitcode, Collection(tmp_path / "c").info().labelled) == (
        (1, 0) if open_in_a_thread else (0, 10)
    )


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_thread_that_has_ended_does_not_stop_a_forked_child(tmp_path):
    context = multiprocessing.get_context("fork")
    (closed := context.Event()).set()
    with Collection(tmp_path / "c") as parent:
        parent.add([record(n) for n in range(10)], jobs=1)
        (thread := threading.Thread(target=parent.info)).start()
        thread.join()
    (child := context.Process(target=label_later, args=(parent.path, closed))).start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.parametrize("reply", [Reply(status=404), page("x", head="<meta name=robots content=noindex>")])
def test_a_retired_page_is_shown_nowhere_and_can_be_removed(collection, serve, tmp_path, reply):  # noqa: F811
    site = serve(tree(3))
    collection.crawl(site.url, **QUICK)
    site.routes["/2"], gone = reply, site.url + "/2"
    assert collection.crawl(site.url, refresh=True, **QUICK).retired == 1
    assert gone not in {own["id"] for own in exported(collection, tmp_path)}
    for show in (collection.page, collection.similar):
        with pytest.raises(PagekinError, match="No page"):
            show(gone)
    assert collection.label("x", url_prefix=site.url).labelled == 2
    assert collection.remove(gone, dry_run=True).removed == 1
    assert collection.remove(sites=site.url, labelled=True).removed == 3


def test_ids_that_share_a_url_are_labelled_and_removed_together(collection):
    url = "http://e.com/a"
    collection.add([{"url": url, "text": "one"}, {"id": "2", "url": url, "text": "two"}])
    assert collection.page(url).text == "one"
    assert collection.label("x", pages=url).labelled == collection.remove(url, labelled=True).removed == 2


def test_rows_of_a_crawl_list_that_share_a_url_give_all_their_labels(collection, serve):  # noqa: F811
    site = serve(tree(1))
    collection.crawl(listed=[{"url": site.url, "labels": [name]} for name in "ab"], **QUICK)
    assert collection.page(site.url).labels == ("a", "b")


@pytest.mark.parametrize("status", [302, 303, 307])
@pytest.mark.parametrize("listed", [False, True])
def test_a_temporary_redirect_retires_nothing_and_moves_no_label(collection, serve, status, listed):  # noqa: F811
    site = serve(tree(3) | {"/login": page("Please sign in.")})
    rows = [{"url": f"{site.url}/{n}", "labels": ["x"]} for n in (2, 3)]
    start = {"listed": rows} if listed else {"urls": site.url}
    collection.crawl(**start, **QUICK)
    collection.label_from(rows)
    site.routes |= {"/2": redirect("/login", status), "/3": redirect("/2")}
    assert collection.crawl(**start, refresh=True, **QUICK).retired == 0
    assert ids(collection, categories="x") == {row["url"] for row in rows}


def test_a_crawl_keeps_the_threshold_of_the_run(trained, serve):  # noqa: F811
    mixed = " ".join(record(number)["text"] for number in range(500, 504))
    site = serve({"/": page(mixed, "/sure"), "/sure": page(record(505)["text"])})
    (unsure,) = trained.classify({"text": mixed})
    assert unsure.labels
    trained.reclassify(min_confidence=unsure.confidence + 0.05)
    trained.crawl(site.url, **QUICK)
    assert [trained.page(site.url + path).predicted for path in ("/", "/sure")] == [(), ("money",)]


def test_a_near_copy_follows_a_correction_at_once(trained, tmp_path):  # noqa: F811
    trained.add(record(101) | {"id": "copy", "url": ""})
    trained.reclassify()
    trained.label("Corrected", pages="p101")
    assert ids(trained, categories="corrected") == {"p101", "copy"}
    assert trained.page("copy").predicted == ("Corrected",)
    assert [(own.labelled, own.predicted) for own in trained.categories() if own.name == "Corrected"] == [
        (1, 1)
    ]
    trained.export(tmp_path / "all.csv", categories="corrected")
    rows = csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines())
    assert {row["id"]: row["predicted"] for row in rows}["copy"] == "Corrected"
    trained.undo()
    assert trained.page("copy").predicted == ("money",)


def test_a_read_only_collection_searches_and_classifies(trained):  # noqa: F811
    trained.close()
    prefix = read_only(trained.path)
    (found,) = pagekin_json("search", trained.path, prefix=prefix)
    (answer,) = pagekin_json("classify", trained.path, "--text", record(501)["text"], prefix=prefix)
    assert (found["total"], answer["labels"]) == (380, ["money"])
    assert (
        "permissions" in pagekin("label", trained.path, "x", "--page", "p1", prefix=prefix, status=1).stderr
    )
