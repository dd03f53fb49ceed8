import csv

import pytest

from pagekin import Collection, PagekinError
from support.topics import pagekin, pagekin_json, topic_pages, trained

URLS = [f"https://www.example.com/{path}" for path in ("news/1", "news/2", "newsletter", "中文")]


@pytest.fixture
def collection(tmp_path):
    made = Collection(tmp_path / "c")
    made.add({"url": url, "text": f"page word{n}"} for n, url in enumerate(URLS))
    return made


def labels(collection):
    return [list(collection.page(url).labels) for url in URLS]


def test_labels_replace_unless_added_and_can_be_removed(collection):
    collection.label("a", pages=URLS[0])
    collection.label(["b", "c"], pages=URLS[0])
    collection.label("d", pages=URLS[0], add=True)
    collection.label("C", pages=URLS[0], remove=True)
    assert labels(collection)[0] == ["b", "d"]
    collection.label(pages=URLS[0], remove=True)
    assert collection.info().labelled == 0


def test_a_rule_spares_labels_given_page_by_page_unless_forced(collection):
    collection.label("mine", pages=URLS[0])
    preview = collection.label("news", url_prefix="example.com/news/", dry_run=True)
    assert (preview.labelled, preview.protected, labels(collection)) == (1, 1, [["mine"], [], [], []])
    collection.label("news", url_prefix="example.com/news/")
    collection.label("all", query="page -word3")
    assert labels(collection) == [["mine"], ["all"], ["all"], []]
    collection.label("all", query="word0", force=True)
    assert labels(collection)[0] == ["all"]


def test_any_batch_can_be_undone_and_later_ones_stand(collection):
    collection.label("first", query="page")
    second = collection.label("second", url_prefix="example.com/news").batch
    collection.label("third", pages=URLS[0])
    collection.rename("first", "second")
    collection.undo(second)
    assert labels(collection) == [["third"], ["second"], ["second"], ["second"]]
    collection.undo()
    assert labels(collection) == [["third"], ["first"], ["first"], ["first"]]


def test_renaming_moves_the_subtree(collection):
    for url, name in zip(URLS, ("sport", "sport/tennis", "sports"), strict=False):
        collection.label(name, pages=url)
    assert collection.rename("sport", "体育").labelled == 2
    assert labels(collection) == [["体育"], ["体育/tennis"], ["sports"], []]


def test_a_spreadsheet_matches_urls_as_people_paste_them(collection, tmp_path):
    rows = "网址,分类\nhttp://example.com/news/1#top,新闻\nexample.com/%E4%B8%AD%E6%96%87,其他\nhttp://example.com/no,新闻\n"
    (tmp_path / "labels.csv").write_bytes(rows.encode("gbk"))
    (result,) = pagekin_json("label", collection.store.path, "--from", tmp_path / "labels.csv")
    assert (result["labelled"], result["unmatched"]) == (2, 1) and "/no" in result["unmatched_rows"][0]
    assert labels(collection) == [["新闻"], [], [], ["其他"]]


def test_classify_writes_a_table_back(tmp_path):
    collection = trained(tmp_path / "c", topic_pages({"a": 10, "b": 10}))
    (tmp_path / "in.csv").write_text("note,text\nfirst,b1x b2x\nsecond,a1x a2x\n")
    pagekin("classify", collection.store.path, tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["note"], row["predicted"]) for row in rows] == [("first", "b"), ("second", "a")]


def test_wrong_usage_and_unknown_pages_have_their_exit_codes(collection):
    pagekin("label", collection.store.path, "x", status=2)
    assert "nowhere" in pagekin("label", collection.store.path, "x", "--page", "nowhere", status=1).stderr


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_an_old_export_overrides_no_later_decision(collection, tmp_path, name):
    collection.label("a", pages=URLS[:3])
    collection.label("rule", query="word3")
    collection.export(tmp_path / name)
    assert collection.label_from(tmp_path / name).batch is None
    collection.undo(1)
    collection.label("b", pages=URLS[0])
    collection.label(pages=URLS[1], none=True)
    collection.rename("rule", "renamed")
    assert collection.add(tmp_path / name).protected == collection.label_from(tmp_path / name).protected == 2
    assert labels(collection) == [["b"], [], ["a"], ["renamed"]]
    assert collection.page(URLS[3]).label_origin == "query"
    collection.label_from(tmp_path / name, force=True)
    assert labels(collection)[:3] == [["a"]] * 3


def test_an_edit_to_an_export_is_a_decision(collection, tmp_path):
    collection.label("first", pages=URLS[0])
    collection.label("second", pages=URLS[0])
    collection.export(path := tmp_path / "all.csv")
    path.write_text(path.read_text("utf-8").replace("second", "first"), "utf-8")
    assert collection.label_from(path).labelled == 1 and labels(collection)[0] == ["first"]


def test_a_record_changes_a_corrected_page_only_with_a_label_that_it_never_had(collection):
    def after_adding(label):
        collection.add({"url": URLS[0], "text": "page word0", "labels": [label]})
        return labels(collection)[0]

    assert after_adding("Sport") == ["Sport"]
    collection.rename("sport", "games")
    assert after_adding("Sport") == ["games"]
    collection.label("b", pages=URLS[0])
    assert after_adding("SPORT") == after_adding("games") == ["b"]
    assert after_adding("c") == ["c"]


@pytest.mark.parametrize("name", ["all.csv", "all.xlsx", "all.jsonl"])
def test_none_and_origins_survive_an_export(collection, tmp_path, name):
    collection.label(pages=URLS[0], none=True)
    collection.label("mine", pages=URLS[1])
    assert collection.label("rule", url_prefix="example.com/news").protected == 2
    collection.export(tmp_path / name, text=True)
    copy = Collection(tmp_path / "copy")
    copy.add(tmp_path / name)
    copy.add({"url": URLS[1], "text": "page word1", "labels": ["from the first source"]})
    pages = [copy.page(url) for url in URLS]
    assert [(page.labels, page.label_none, page.label_origin, page.meta) for page in pages] == [
        ((), True, "page", {}),
        (("mine",), False, "page", {}),
        (("rule",), False, "prefix", {}),
        ((), False, "", {}),
    ]
    assert (copy.info().labelled, copy.info().outside) == (2, 1)


def test_a_table_can_say_none(collection):
    assert collection.label_from([{"url": url} for url in URLS[:2]], none=True).labelled == 2
    assert collection.label_from({"url": URLS[2], "label_none": "yes"}).labelled == 1
    assert [item.id for item in collection.review().to_label] == [collection.page(URLS[3]).id]


def test_undoing_a_rename_leaves_later_labels_as_they_were_given(collection):
    collection.label("auto", pages=URLS[:2])
    renaming = collection.rename("auto", "travel").batch
    collection.label("travel", pages=URLS[2])
    collection.label("extra", pages=URLS[1], add=True)
    collection.undo(renaming)
    assert labels(collection) == [["auto"], ["auto", "extra"], ["travel"], []]
    collection.undo(1)
    assert labels(collection) == [[], ["extra"], ["travel"], []]


def test_letter_case_never_matters(collection):
    typo = collection.label("sPORTS", pages=URLS[0]).batch
    collection.label("sports", pages=URLS[1])
    collection.label("Sports/football", pages=URLS[2])
    collection.label("games", pages=URLS[3])
    collection.undo(typo)
    collection.rename("GAMES", "Sports")
    assert labels(collection) == [[], ["sports"], ["sports/football"], ["sports"]]
    assert collection.search(categories="SPORTS").total == collection.search("category:SPORTS").total == 3
    collection.rename("sports", "Sports")
    assert collection.info().categories == {"Sports": 2, "Sports/football": 1}


def test_unknown_is_no_label(collection):
    collection.label("a", pages=URLS[0])
    for give in (
        lambda: collection.label("Unknown", pages=URLS[1]),
        lambda: collection.rename("a", "unknown/b"),
        lambda: collection.categories("unknown"),
    ):
        with pytest.raises(PagekinError, match="--none"):
            give()
    row = {"url": URLS[1], "text": "new text", "labels": ["unknown"]}
    assert "--none" in collection.add(row).skips[0].reason
    assert "--none" in collection.label_from(row).skips[0].reason
    assert (collection.info().categories, collection.page(URLS[1]).text) == ({"a": 1}, "new text")


def test_a_confirmed_label_is_suspect_no_more(tmp_path):
    pages = topic_pages({"a": 30, "b": 30})
    odd = [page["id"] for page in pages if page["labels"] == ["a"]][:2]
    collection = Collection(tmp_path / "c")
    collection.add(page | {"labels": ["b"]} if page["id"] == odd[0] else page for page in pages)
    collection.label("b", pages=odd[1])
    collection.train()
    assert {item.id for item in collection.review().suspects} == set(odd)
    collection.label("b", pages=odd)
    assert not collection.review().suspects
    collection.train()
    assert not collection.review().suspects


def test_categories_are_declared_described_renamed_and_removed(collection):
    def listed():
        return [(own.name, own.about, own.labelled, own.declared) for own in collection.categories()]

    collection.label("sport/tennis", pages=URLS[0])
    collection.categories({"Sport": "games and matches", "money": None})
    collection.categories("SPORT")
    collection.rename("money", "finance")
    assert listed() == [
        ("finance", "", 0, True),
        ("sport", "games and matches", 0, True),
        ("sport/tennis", "", 1, False),
    ]
    with pytest.raises(PagekinError, match="Nothing was removed"):
        collection.remove_categories(["finance", "sport"])
    collection.remove_categories("sport", labelled=True)
    assert listed() == [("finance", "", 0, True)]
    collection.undo()
    assert labels(collection)[0] == ["sport/tennis"]
