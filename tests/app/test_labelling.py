import csv

import pytest

from pagekin import Collection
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
