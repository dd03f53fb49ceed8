import shutil
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pagekin import Collection
from pagekin.core.errors import InputError
from support.serving import trained
from support.topics import pagekin


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with trained(tmp_path_factory.mktemp("frames") / "c") as collection:
        return collection.path


@pytest.fixture
def collection(original, tmp_path):
    return Collection(shutil.copytree(original, tmp_path / "c"))


@pytest.fixture(params=["frame", "nullable frame", "arrow frame", "parquet"])
def given(request, tmp_path):
    """The ways in which one frame can reach pagekin."""

    def convert(frame):
        frame.to_parquet(path := tmp_path / "frame.parquet")
        return {
            "frame": frame,
            "nullable frame": frame.convert_dtypes(),
            "arrow frame": pd.read_parquet(path, dtype_backend="pyarrow"),
            "parquet": path,
        }[request.param]

    return convert


def test_cells_of_every_kind_are_read(tmp_path, given):
    frame = pd.DataFrame(
        {
            "Content": ["火锅", "rocket", None],
            "title": [np.nan, "Launch", "Only a title"],
            "labels": [np.array(["a;b", "c"]), None, []],
            "kind": pd.Categorical([None, "news", "note"]),
            "published": pd.to_datetime(["2024-03-25 23:30", None, "2024-01-02 00:00"]).tz_localize(
                "Asia/Shanghai"
            ),
            "price": [1.5, np.nan, 2.5],
            "sizes": [[1, 2], [], None],
        },
        index=pd.Index([2**60 + 1, 7, 9], name="id"),
    )
    collection = Collection(tmp_path / "c")
    added = collection.add(given(frame), scheme=["category", "kind"])
    assert (added.added, added.skips) == (3, [])
    first, second, third = (collection.page(str(name)) for name in frame.index)
    assert (first.title, first.labels, first.date) == ("", ("a;b", "c"), "2024-03-25")
    assert (first.meta, third.meta) == ({"price": 1.5, "sizes": [1, 2]}, {"price": 2.5})
    assert (second.labels, second.date, third.text, third.date) == ((), "", "", "2024-01-02")
    assert [collection.page(page.id, scheme="kind").labels for page in (first, second)] == [(), ("news",)]


def test_an_index_counts_only_if_it_has_a_name(tmp_path, given):
    frame = pd.DataFrame({"text": ["one", "two", "three"], "label": [1, np.nan, 2]})
    collection = Collection(tmp_path / "c")
    collection.add(given(frame.rename_axis("id")))
    assert [collection.page(name).labels for name in "012"] == [("1",), (), ("2",)]
    assert collection.add(given(frame.iloc[[2, 0, 1]])).added == 3
    assert not any(page.meta for page in collection.changes())


def test_answers_line_up_with_the_rows(collection, given):
    frame = pd.DataFrame({"body": ["火锅 豆腐", None, "moon orbit", "", "火锅 豆腐"]})
    assert [answer.labels for answer in collection.classify(given(frame))] == [
        ("food",),
        (),
        ("space",),
        (),
        ("food",),
    ]


def test_a_column_of_texts_and_rows_as_dicts_are_read(collection):
    frame = pd.DataFrame({"text": ["moon orbit", None], "label": [None, "a"], "meta": None}).convert_dtypes()
    for inputs in (frame["text"], [dict(row) for _, row in frame.iterrows()]):
        assert [answer.labels for answer in collection.classify(inputs)] == [("space",), ()]


def test_labels_come_from_a_frame(collection, given):
    frame = pd.DataFrame(
        {"label": ["a; b", None, "c"]}, index=pd.Index(["food-9", "food-1", "gone"], name="id")
    )
    result = collection.label_from(given(frame))
    assert (result.labelled, result.unmatched) == (1, 1)
    assert (collection.page("food-9").labels, collection.page("food-1").labels) == (("a", "b"), ("food",))


def test_a_frame_without_a_known_column_names_its_columns(tmp_path):
    collection, frame = Collection(tmp_path / "c"), pd.DataFrame({"words": ["a"], 0: ["b"]})
    with pytest.raises(InputError, match="'words', '0'"):
        collection.add(frame)
    assert not collection.exists and collection.add([frame, frame[:0]], text_column="words").added == 1


def test_an_export_comes_back_unchanged(collection, tmp_path):
    html = "<title>=1+1</title><meta name=description content=About><h2>Part</h2><p>Some text."
    odd = {
        "id": "NULL",
        "html": html,
        "date": "2024-03-25",
        "labels": ["N/A", "a|b"],
        "more": {"x": [1, None, ""]},
    }
    collection.add([odd, {"id": "007", "text": " spaces \n"}])
    collection.label("note", pages="007", scheme="kind")
    collection.label(pages="food-9", none=True)
    cursor = collection.cursor
    collection.export(path := tmp_path / "pages.parquet")
    assert (collection.add(path).unchanged, collection.add(pd.read_parquet(path)).unchanged) == (38, 38)
    assert (collection.label_from(path).labelled, collection.cursor) == (0, cursor)
    (copy := Collection(tmp_path / "copy")).add(path)
    for own in (collection, copy):
        own.export(tmp_path / f"{own.path.name}.parquet")
    first, second = (
        pq.read_table(tmp_path / f"{name}.parquet").drop(["predicted", "confidence"])
        for name in ("c", "copy")
    )
    assert first.equals(second) and first.schema.field("kind").type.value_type == pa.string()
    collection.remove("food-10")
    collection.export(path, since=cursor)
    assert pq.read_table(path, columns=["id", "deleted"]).to_pylist() == [{"id": "food-10", "deleted": True}]


def test_classify_writes_a_table_back_as_parquet(collection, tmp_path):
    frame = pd.DataFrame({"text": ["火锅 豆腐", "moon orbit"], "n": np.int8([1, 2])}, index=[5, 3])
    frame.to_parquet(tmp_path / "in.parquet")
    frame.to_csv(tmp_path / "in.csv", index=False)
    for source, target in ("in.parquet", "a.parquet"), ("in.csv", "b.parquet"), ("in.parquet", "c.csv"):
        pagekin("classify", collection.path, tmp_path / source, "-o", tmp_path / target)
    typed, texts = pd.read_parquet(tmp_path / "a.parquet"), pd.read_parquet(tmp_path / "b.parquet")
    pd.testing.assert_frame_equal(typed[["text", "n"]], frame)
    assert [[*map(list, own.predicted)] for own in (typed, texts)] == [[["food"], ["space"]]] * 2
    assert list(pd.read_csv(tmp_path / "c.csv").predicted) == ["food", "space"]


def test_a_damaged_file_is_named(collection, tmp_path):
    collection.export(path := tmp_path / "pages.parquet")
    whole = path.read_bytes()
    for damaged in (whole[:-50], whole[:4] + bytes(300) + whole[304:], b"text"):
        path.write_bytes(damaged)
        (skip,) = collection.add(path).skips
        assert skip.place == str(path) and "Parquet" in skip.reason


def test_without_pyarrow_the_extra_is_named(collection, tmp_path, monkeypatch):
    collection.export(path := tmp_path / "pages.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pagekin[parquet]" in collection.add(path).skips[0].reason
    with pytest.raises(InputError, match=r"pagekin\[parquet\]"):
        collection.export(path)
