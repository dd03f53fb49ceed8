"""A copy that applies the feed, however late or often, equals the collection."""

import json
import shutil
from contextlib import suppress

import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin import Collection, PagekinError
from pagekin.browse.export import stored_pages
from pagekin.indexer.catalog.pages import Retired
from pagekin.web.app import create_app
from support.operating import record, trained  # noqa: F401
from support.topics import pagekin, pagekin_json

ids = st.sampled_from(["p16", "p17", "p18", "copy16", "copy17", "p0"])
names = st.sampled_from(["food", "Food", "money", "money/banks", "MONEY/tax"])
STEPS = {
    "add": (ids, st.integers(16, 19)),
    "remove": (ids,),
    "retire": (ids,),
    "label": (ids, names),
    "none": (ids,),
    "rename": (names, names),
    "undo": (st.integers(2, 6),),
    "reclassify": (st.sampled_from([0, 0.9]), st.sampled_from(["", "site:site1.example"])),
    "rollback": (),
}
steps = st.one_of([st.tuples(st.just(name), *arguments) for name, arguments in STEPS.items()])


def do(collection, step, *arguments):
    def retire(page):
        collection.store.remove_pages([collection.store.catalog.pages.key_of(page)], Retired.GONE)

    actions = {
        "add": lambda page, text: collection.add(record(text) | {"id": page, "url": ""}, jobs=1),
        "remove": lambda page: collection.remove(page, labelled=True),
        "retire": retire,
        "label": lambda page, name: collection.label(name, pages=page),
        "none": lambda page: collection.label(pages=page, none=True),
        "reclassify": lambda least, query: collection.reclassify(min_confidence=least, query=query, jobs=1),
    }
    with suppress(PagekinError):  # such as undoing a batch that is not there
        (actions.get(step) or getattr(collection, step))(*arguments)


def catch_up(collection, copy, since):
    cursor = collection.cursor
    for change in collection.changes(since):
        copy.pop(change.id, None) if change.deleted else copy.update({change.id: change})
    assert copy == {page.id: page for page in stored_pages(collection.store)}
    return cursor


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    with Collection(tmp_path_factory.mktemp("feed") / "c") as collection:
        collection.add(record(n, labelled=n < 16) for n in range(24))
        collection.add(record(n) | {"id": f"copy{n}", "url": ""} for n in (16, 17))
        collection.train()
        collection.reclassify()
    return collection.path


@settings(max_examples=40)
@given(st.lists(steps, min_size=4, max_size=12))
def test_a_copy_that_applies_the_feed_equals_the_collection(start, tmp_path_factory, sequence):
    with Collection(shutil.copytree(start, tmp_path_factory.mktemp("copy") / "c")) as collection:
        eager, late = {}, {}
        cursor = first = catch_up(collection, eager, 0)
        late |= eager
        for step in sequence:
            do(collection, *step)
            cursor = catch_up(collection, eager, cursor)
        catch_up(collection, late, first)
        catch_up(collection, eager, first)
        assert not list(collection.changes(cursor))


@pytest.mark.parametrize(
    "step", [("remove", "p16"), ("add", "p16", 19), ("undo", 2), ("rename", "mine", "new")]
)
def test_a_near_copy_is_in_the_feed_when_the_label_that_it_followed_changes(start, tmp_path, step):
    collection, copy = Collection(shutil.copytree(start, tmp_path / "c")), {}
    collection.label("mine", pages="p16")
    cursor = catch_up(collection, copy, 0)
    assert copy["copy16"].predicted == ("mine",)
    do(collection, *step)
    catch_up(collection, copy, cursor)
    assert copy["copy16"].predicted != ("mine",)


def test_the_feed_holds_only_what_changed_through_every_interface(trained, tmp_path):  # noqa: F811
    trained.reclassify()
    (info,) = pagekin_json("info", trained.path)
    trained.reclassify()
    trained.label("mine", pages="p100")
    trained.remove("p101")
    lines = pagekin("export", trained.path, "--since", info["cursor"]).stdout
    gone, changed = map(json.loads, lines.splitlines())
    assert (gone, changed["id"], changed["labels"]) == ({"id": "p101", "deleted": True}, "p100", ["mine"])
    response = TestClient(create_app(trained), "http://127.0.0.1").get(
        "/api/changes", params={"since": info["cursor"]}
    )
    assert (response.text, response.headers["x-pagekin-cursor"]) == (lines, str(trained.cursor))
    trained.export(tmp_path / "food.csv", since=info["cursor"], categories="food")
    assert (tmp_path / "food.csv").read_text("utf-8").lower().count(",true") == 2
    assert "start again from 0" in pagekin("export", trained.path, "--since", 10**6, status=2).stderr
