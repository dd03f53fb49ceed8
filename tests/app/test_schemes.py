"""Schemes share pages and nothing else, and saved rules label the pages that come later."""

import pandas
import pytest

from pagekin import Collection, PagekinError
from support.operating import record, trained  # noqa: F401
from support.sites import page, serve  # noqa: F401
from support.topics import pagekin, pagekin_json

KINDS = {"guide": "install configure step click", "forum": "reply thanks posted thread"}


def row(number, labelled=False):
    """Its topic and its kind vary apart from each other."""
    kind, own = list(KINDS)[number // 4 % 2], record(number, labelled=labelled)
    return own | {"text": f"{own['text']} {KINDS[kind]}"} | ({"Kind": kind} if labelled else {})


@pytest.fixture
def both(tmp_path):
    with Collection(tmp_path / "c") as collection:
        collection.add([row(n, labelled=n < 48) for n in range(80)], scheme="kind")
        for scheme in collection.schemes():
            collection.train(scheme=scheme)
            collection.reclassify(scheme=scheme)
        yield collection


def test_each_scheme_is_a_facet_and_ticks_combine(both):
    found = both.search(facets={"category": ["food", "money"], "kind": "FORUM"}, limit=100)
    assert {hit.id for hit in found.hits} == {f"p{n}" for n in range(80) if n % 8 in (4, 5)}
    assert (found.facets["kind"], found.facets["category"]["space"]) == ({"forum": 20, "guide": 20}, 10)
    in_kind = both.search(categories="guide", scheme="kind")
    assert (in_kind.total, in_kind.hits[0].labels, in_kind.facets["category"]["food"]) == (40, ("guide",), 10)


def test_a_change_in_one_scheme_leaves_the_other_alone(both):
    kind, before = both.in_scheme("Kind"), both.info()
    kind.label("food", pages="p60")
    kind.rename("food", "recipe")
    for _ in range(3):
        kind.train()
        kind.reclassify(min_confidence=1)
    kind.rollback()
    after = both.info()
    assert (after.categories, after.model, after.run, after.predicted) == (
        before.categories,
        before.model,
        before.run,
        32,
    )
    assert both.undo().note == "add" and kind.page("p60").labels == ("recipe",) and both.check().ok
    with pytest.raises(PagekinError, match="have labels"):
        both.remove("p60")


def test_new_pages_are_classified_in_every_scheme(both, serve):  # noqa: F811
    site, cursor = serve({"/": page(row(205)["text"])}), both.cursor
    both.crawl(site.url, delay=0, jobs=1)
    both.add(row(202))
    assert [(own.predicted, own.schemes["kind"]["predicted"]) for own in both.changes(cursor)] == [
        (("money",), ("forum",)),
        (("space",), ("guide",)),
    ]
    cursor = both.cursor
    both.rename("forum", "talk", scheme="kind")
    assert len(list(both.changes(cursor))) == 41


def test_classify_answers_for_every_scheme_or_for_one(both):
    (answer,) = pagekin_json("classify", both.path, "--text", row(205)["text"])
    assert {name: own["labels"] for name, own in answer["schemes"].items()} == {
        "category": ["money"],
        "kind": ["forum"],
    }
    (alone,) = pagekin_json("classify", both.path, "--text", row(205)["text"], "--scheme", "kind")
    assert (answer["labels"], alone) == (["money"], answer["schemes"]["kind"])


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_table_is_written_back_with_the_answers_of_every_scheme(both, tmp_path, name):
    (tmp_path / "in.csv").write_text(f"text\n{row(205)['text']}\n")
    pagekin("classify", both.path, tmp_path / "in.csv", "-o", tmp_path / name)
    table = pandas.read_csv(tmp_path / name) if name == "out.csv" else pandas.read_parquet(tmp_path / name)
    assert list(table) == ["text", "predicted", "confidence", "kind_predicted", "kind_confidence"]
    assert "money" in table.predicted[0] and "forum" in table.kind_predicted[0]


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_a_table_has_a_column_for_each_scheme(both, tmp_path, name):
    both.label(pages="p70", none=True, scheme="kind")
    both.export(tmp_path / name, text=True)
    assert both.add(tmp_path / name).labelled == both.label_from(tmp_path / name).labelled == 0
    copy = Collection(tmp_path / "copy")
    copy.add(tmp_path / name)
    assert [copy.info(scheme=own).categories for own in copy.schemes()] == [
        both.info(scheme=own).categories for own in ("category", "kind")
    ]
    assert copy.page("p70", scheme="kind").label_none and not copy.page("p1").meta


def test_columns_become_schemes_when_they_are_named(tmp_path):
    (tmp_path / "t.csv").write_text("id,text,Topic,类型\n1,one,a; b,x\n2,two,c,\n", "utf-8")
    pagekin("add", tmp_path / "c", tmp_path / "t.csv", "--scheme", "topic", "--scheme", "类型")
    collection = Collection(tmp_path / "c")
    collection.label_from({"id": "2", "类型": "y"})
    assert {name: collection.info(scheme=name).categories for name in collection.schemes()} == {
        "category": {},
        "topic": {"a": 1, "b": 1, "c": 1},
        "类型": {"x": 1, "y": 1},
    }


def test_someone_with_one_scheme_never_meets_the_word(trained):  # noqa: F811
    trained.label("x", pages="p1", scheme="typo")
    trained.undo(scheme="typo")
    for command in (["info"], ["search"], ["export"], ["classify", "--text", "wa"]):
        done = pagekin(command[0], trained.path, *command[1:], "--json")
        assert (
            "scheme" not in (done.stdout + done.stderr).replace(str(trained.path), "")
            and "typo" not in done.stdout
        )
    with pytest.raises(PagekinError, match="no scheme 'typo'"):
        trained.train(scheme="typo")
    with pytest.raises(PagekinError, match="field"):
        trained.label("x", pages="p1", scheme="Title")


def test_a_kept_rule_labels_later_pages_and_a_person_still_wins(tmp_path, serve):  # noqa: F811
    def labels():
        return {own.id.rpartition("/")[2]: own.labels for own in collection.changes()}

    site, collection = (
        serve({"/": page("home", "/news/c"), "/news/c": page("crawled offer")}),
        Collection(tmp_path / "c"),
    )
    collection.add([{"url": f"{site.url}/news/{name}", "text": name} for name in ("mine", "cleared")])
    collection.label("mine", pages=[f"{site.url}/news/{name}" for name in ("mine", "cleared")])
    first = collection.label("news", url_prefix=site.url + "/news/", keep=True).rule
    collection.label(pages=site.url + "/news/cleared", remove=True)
    collection.label("ad", query="offer", add=True, keep=True)
    collection.rename("news", "reports")
    rows = [{"url": f"{site.url}/news/{name}", "text": "new text"} for name in ("mine", "cleared", "a", "b")]
    assert collection.add([*rows[:3], rows[3] | {"labels": ["own"]}]).labelled == 2
    collection.crawl(site.url, delay=0, jobs=1)
    assert labels() == {
        "mine": ("mine",),
        "cleared": (),
        "a": ("reports",),
        "b": ("own",),
        "": (),
        "c": ("reports", "ad"),
    }
    assert [(own["labels"], own["pages"]) for own in pagekin_json("rules", collection.path)] == [
        (["reports"], 2),
        (["ad"], 1),
    ]
    collection.undo(first)
    collection.remove_rule(collection.rules()[0].rule)
    collection.add({"url": site.url + "/news/d", "text": "an offer"})
    assert [labels()[name] for name in "acd"] == [(), ("ad",), ()] and not collection.rules()
