"""From an empty collection to a classified one, and the screens of categories, the model and runs."""

import ast
import json
import re
import threading
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pagekin import Collection
from pagekin.cli.main import build_app
from pagekin.web.templating import TEMPLATES
from support.screens import Visitor
from support.serving import pages, trained, unlabelled
from support.sites import page, serve, tree  # noqa: F401


@pytest.fixture
def collection(tmp_path):
    return trained(tmp_path / "c")


@pytest.fixture
def empty(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add([])
    return collection


def test_from_a_url_to_a_classified_site(empty, serve):  # noqa: F811
    routes = {f"/{n}": page(own["text"]) for n, own in enumerate(pages(12))}
    site = serve(routes | {"/": page("Welcome", *routes)})
    visitor = Visitor(empty, allow_private=True).open("/")
    assert "10 added" in visitor.press("Start crawling", url=site.url, delay=0, max_pages=10).text()
    assert "yet to visit" in visitor.open("/add").text()
    assert "27 added" in visitor.press("Resume crawling", delay=0.001).text()
    visitor.follow("name the categories").press(
        "Save and classify", names="体育：足球 比赛\n美食\t米饭 火锅\nspace: rocket\nzzzq，qqqz"
    )
    assert "36 got a category and 1 stayed unknown" in visitor.text()
    assert "left out: 'qqqz', 'zzzq'" in visitor.text()
    tiles = visitor.follow("See the pages").all("//div[@class='tiles']//h2")
    assert sorted(tile.text_content() for tile in tiles) == ["space12", "体育12", "美食12"]


def test_a_job_that_ends_while_its_screen_is_made_shows_its_result(collection, monkeypatch):
    visitor, go, health = Visitor(collection), threading.Event(), Collection.health
    job = visitor.app.state.jobs.start(
        "reclassify", collection, lambda own, _: go.wait() and own.reclassify()
    )

    def after_the_job(self, **options):
        go.set()
        job.wait()
        return health(self, **options)

    monkeypatch.setattr(Collection, "health", after_the_job)
    assert "got a category" in visitor.open(f"/job?id={job.id}").text()


def test_a_crawl_can_be_stopped_and_keeps_its_pages(empty, serve):  # noqa: F811
    visitor, site = Visitor(empty, allow_private=True), serve(tree(200))
    watched = visitor.client.post("/crawl", data={"url": site.url, "delay": 0.1}).url
    while not empty.health().pages:
        time.sleep(0.05)
    visitor.client.post("/job/stop", data={"id": watched.params["id"]})
    assert "Stopped" in visitor.open(str(watched)).text() and "Resume crawling" in visitor.text()
    assert 0 < empty.health().pages < 200


def test_private_addresses_are_not_crawled_unless_the_server_allows_it(empty, serve):  # noqa: F811
    visitor, site = Visitor(empty), serve(tree(5))
    assert "--allow-private" in visitor.open("/add").press("Start crawling", url=site.url).text()
    assert not site.requests
    empty.crawl(site.url, max_pages=1, delay=0, jobs=1)
    site.requests.clear()
    assert "0 added" in visitor.open("/add").press("Resume crawling").text()
    assert not site.requests


def test_uploaded_files_are_added_and_leave_nothing_behind(empty):
    files = [
        ("files", ("../../新闻.csv", "text,label\n主队赢得比赛,体育\n股市上涨,财经\n".encode("gbk"))),
        ("files", ("moon.html", page("A rocket to the moon").encode())),
        ("files", ("bad.jsonl", b"{oops")),
    ]
    visitor = Visitor(empty)
    assert "3 added" in visitor.open("/add").press("Upload", files=files).text()
    assert "bad.jsonl line 1" in visitor.text() and str(empty.path) not in visitor.text()
    assert "0 added" in visitor.open("/add").press("Upload", files=files).text()
    assert empty.info().categories == {"体育": 1, "财经": 1}
    assert not list(empty.path.parent.rglob("*.csv"))


def test_categories_are_described_merged_and_removed_with_undo(collection):
    def edit(name):
        return visitor.open("/categories").follow(f"Edit {name}")

    visitor = Visitor(collection)
    assert "rice and noodles" in edit("food").press("Save", about="rice and noodles").text()
    assert not visitor.open("/model").all("//*[@id='stale']")
    edit("space").press("Rename or merge", new="food")
    assert collection.info().categories == {"food": 16, "sport/football": 8}
    assert "renamed or merged since" in visitor.open("/model").text() and visitor.all("//*[@id='stale']")
    assert "Tick the box" in edit("food").press("Remove", 400).text()
    edit("food").press("Remove", labelled="on")
    assert collection.info().labelled == 8
    visitor.press("Undo")
    assert collection.info().labelled == 24


def test_a_second_scheme_has_its_own_screens_and_one_alone_is_never_named(collection):
    visitor = Visitor(collection)
    for screen in ("/", "/search", "/categories", "/model", "/runs", "/page?id=food-1", "/review"):
        assert "scheme" not in visitor.open(screen).text("//body").lower()
    visitor.open("/categories").press("Create", new_scheme="Kind", names="long\nshort")
    visitor.follow("pagekin").follow("Browse").follow("米饭").press("short")
    page_id = visitor.shown
    assert collection.page(page_id, scheme="kind").labels == ("short",)
    assert "short" not in collection.info().categories
    assert visitor.open("/search?facet=kind%3Dshort").text("//h1") == "1 page"
    assert visitor.open("/?scheme=+KIND").all("//a[@aria-current]/text()") == ["kind"]
    visitor.open("/?scheme=no+such?", 400).open("/?scheme=other", 404)


def test_the_button_keeps_the_settings_and_shows_them(collection):
    collection.train("knn", k=3, min_confidence=0.4)
    visitor = Visitor(collection).open("/model").press("Train and reclassify").open("/model")
    report = collection.training_report()
    assert (
        collection.health().model,
        report["method"],
        report["settings"]["k"],
        report["min_confidence"],
    ) == (
        3,
        "knn",
        3,
        0.4,
    )
    assert "method knn k 3 min-confidence 0.4" in " ".join(visitor.all("//*[@id='options']/code/text()"))


def test_a_run_is_previewed_applied_and_rolled_back(collection):
    collection.label("cooking", pages=[f"food-{n}" for n in range(8)])
    collection.train()
    visitor = Visitor(collection).open("/runs").press("Preview")
    assert "4 would change" in visitor.text() and collection.page("food-10").predicted == ("food",)
    preview, applied = visitor.url, visitor.press("Apply").url
    assert collection.page("food-10").predicted == ("cooking",) and not visitor.all("//*[@id='stale']")
    assert "Preview again" in visitor.open(preview).text()
    visitor.open("/runs").press("Roll back")
    assert collection.page("food-10").predicted == ("food",)
    assert visitor.open(applied).all("//*[@id='stale']")


def test_pages_that_stay_unknown_are_not_counted_as_classified(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add(
        [own | {"labels": []} if "space" in own["id"] else own for own in pages(6, labelled=6)], jobs=1
    )
    visitor = Visitor(collection).open("/model").press("Train and reclassify")
    assert "0 got a category and 6 stayed unknown" in visitor.text()
    assert "0 others have a predicted category" in visitor.open("/model").text()
    said = CliRunner().invoke(build_app(), ["reclassify", str(collection.path)]).output
    assert "In a category: 0. Unknown: 6." in said
    assert (
        "6 predicted (6 as unknown)" in CliRunner().invoke(build_app(), ["info", str(collection.path)]).output
    )


def test_a_failed_training_is_marked_once_labels_are_added(tmp_path):
    collection = unlabelled(tmp_path / "c", 3)
    collection.categories(["qqqz", "zzzq"])
    visitor = Visitor(collection).open("/model").press("Train and reclassify")
    assert "No page has a label" in visitor.text() and not visitor.all("//*[@id='stale']")
    collection.label("food", pages="food-1")
    assert visitor.open(visitor.url).all("//*[@id='stale']")
    assert "No page has a label" not in visitor.open("/model").text()


def test_one_category_gets_a_next_step_that_works(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add([own | {"labels": ["all"]} for own in pages(4)], jobs=1)
    visitor = Visitor(collection).open("/model").press("Train and reclassify").open("/model")
    assert "Add a second category" in visitor.text() and "too few" not in visitor.text()


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff<html><style>rocket orbit launch moon probe crew</style><p>火锅和饺子的味道</p>",
        "<转载 火锅和饺子的味道",
        "<rice 火锅和饺子的味道",
    ],
)
def test_pasted_content_is_read_as_what_it_is(collection, content):
    visitor = Visitor(collection).open("/classify").press("Classify", content=content)
    assert visitor.text("//*[@class='verdict']") == "food" and "rocket" not in visitor.text("//article")


def test_errors_and_notes_are_chinese_in_the_chinese_interface(collection, empty_beside):
    visitor, blank = Visitor(collection, "zh"), Visitor(empty_beside, "zh")
    for fail in (
        lambda: visitor.open("/page", 400),
        lambda: visitor.open("/page?id=无", 404),
        lambda: visitor.open("/无", 404),
        lambda: visitor.open("/search?offset=-1", 400),
        lambda: visitor.open("/search?after=昨天", 400),
        lambda: visitor.open("/search", 400, q="字" * 2000),
        lambda: visitor.open("/runs?run=99", 404),
        lambda: visitor.open("/page?id=food-1").press("保存", 400, typed=" "),
        lambda: visitor.open("/page?id=food-1").press("保存", 400, typed="字" * 300),
        lambda: visitor.open("/add").press("开始抓取", url="ftp://例"),
        lambda: visitor.open("/model"),
        lambda: blank.open("/categories").press("保存并", names="甲\n乙"),
    ):
        said = fail().text("//*[contains(@class, 'message')]")
        assert re.search("[一-鿿]", said) and not re.search("[a-z]{2,} [a-z]{2,}|pagekin|英文详情", said), (
            said
        )
    assert not re.search(
        "[a-z]{2,} [a-z]{2,}",
        visitor.open("/docs").text("//section/p[1] | //td[2]").replace("pagekin train", ""),
    )


@pytest.fixture
def empty_beside(tmp_path):
    collection = Collection(tmp_path / "other")
    collection.add([])
    return collection


def test_every_reworded_message_is_still_said_somewhere():
    """If this fails, a message has changed: change its key in templates/messages.json too."""
    root = Path(__file__).parents[2]
    files = [
        file
        for top in ("app", "classifier", "core", "corpora", "crawler", "indexer")
        for file in (root / top).rglob("*.py")
    ]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))
    source = "\n".join(
        node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ).lower()
    messages = json.loads((TEMPLATES / "messages.json").read_text("utf-8"))
    made_elsewhere = {"Not Found", "Method Not Allowed", "remove all labels"}
    longest = {piece: max(re.split(r"\{\w+\}", piece), key=len) for piece in messages.keys() - made_elsewhere}
    assert not [piece for piece, part in longest.items() if part.lower().strip(". ") not in source]
    for piece, wordings in messages.items():
        assert all(
            set(re.findall(r"\{\w+\}", own)) <= set(re.findall(r"\{\w+\}", piece))
            for own in wordings.values()
        )
