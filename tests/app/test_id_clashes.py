"""Rows never overwrite each other unless that is asked for."""

import io

import pytest

from pagekin import Collection
from support.reading import workbook_of, zip_of

HEADINGS = ["id", "text", "label"]
ONE, TWO = b"id,text,label\n1,one,a\n", b"id,text,label\n1,two,b\n"
INPUTS = {
    "sheets.xlsx": workbook_of(x=[HEADINGS, [1, "one", "a"]], y=[HEADINGS, [1, "two", "b"]]),
    "members.zip": zip_of({"x.csv": ONE, "y.csv": TWO}),
    "ids.csv": ONE + b"1,two,b\n",
    "urls.csv": b"url,text,label\nhttp://a.test/#one,one,a\nhttp://a.test/#two,two,b\n",
    "ids.jsonl": b'{"id": 1, "text": "one", "label": "a"}\n{"id": "1", "text": "two", "label": "b"}\n',
}


@pytest.fixture
def pages(tmp_path):
    with Collection(tmp_path / "c") as collection:
        yield collection


def stored(pages):
    return sorted((page.text, *page.labels) for page in (pages.page(hit.id) for hit in pages.search().hits))


def written(path, content):
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("name", INPUTS)
def test_the_second_row_with_an_id_is_refused_until_it_replaces_the_first(tmp_path, pages, name):
    path = written(tmp_path / name, INPUTS[name])
    for _ in range(2):
        [skip] = pages.add(path).skips
        assert skip.failed and "--ignore-ids" in skip.reason
        assert stored(pages) == [("one", "a")]
    assert not pages.add(path, replace=True).skips
    assert stored(pages) == [("two", "b")]


@pytest.mark.parametrize("name", INPUTS)
def test_ignoring_ids_keeps_every_row(tmp_path, pages, name):
    assert not pages.add(written(tmp_path / name, INPUTS[name]), ignore_ids=True).skips
    assert stored(pages) == [("one", "a"), ("two", "b")]


def test_one_text_with_two_labels_is_reported_and_a_plain_repeat_is_not(tmp_path, pages):
    [skip] = pages.add(written(tmp_path / "a.csv", b"text,label\none,a\none,a\none,\none,b\n")).skips
    assert skip.place.endswith("line 5") and stored(pages) == [("one", "a")]


def test_an_edited_file_updates_its_pages(tmp_path, pages):
    for content in (ONE, TWO):
        assert not pages.add(written(tmp_path / "a.csv", content)).skips
    assert stored(pages) == [("two", "b")]


def test_each_use_of_standard_input_is_another_file(pages, monkeypatch):
    def add(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        return pages.add("-")

    assert [add(content).failed for content in (ONE, ONE, TWO)] == [0, 0, 1]
    assert stored(pages) == [("one", "a")]


def test_a_row_without_text_amends_a_page_and_makes_none(tmp_path, pages):
    texts = written(tmp_path / "a.csv", b"id,text\n1,one\n")
    [skip] = pages.add([texts, written(tmp_path / "b.csv", b"id,label\n1,a\n2,b\n")]).skips
    assert skip.failed and "'2'" in skip.reason
    assert stored(pages) == [("one", "a")]
