import csv
import gzip
import json

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pagekin import Collection
from pagekin.core.errors import UsageError
from pagekin.corpora.writers.json_values import write_json
from pagekin.corpora.writers.tables import write_table
from pagekin.corpora.writers.write_back import write_back
from support.reading import labelled_texts, read, workbook_of

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@settings(max_examples=30)
@given(
    st.lists(st.lists(st.sampled_from([*"'=-1 ,;\"\t\r\n\0新", "_x000D_", "#N/A"])).map("".join), min_size=1)
)
@example([*FORMULAS, "'=1", "''", "-5", "'-5"])
def test_cells_come_back_as_they_were(tmp_path, suffix, texts):
    labels = ["a, b", "c;d", "=e"]
    path = tmp_path / f"out.{suffix}"
    write_table(
        path, suffix, [["id", "text", "labels", "meta"], *(["007", text, labels, {"n": 1}] for text in texts)]
    )
    records, skips = read(path)
    assert not skips
    assert [(r.page.id, r.page.text, list(r.labels), r.page.meta) for r in records] == [
        ("007", text, labels, {"n": 1}) for text in texts
    ]


def test_no_cell_is_a_formula(tmp_path):
    for format in ("csv", "xlsx"):
        write_table(tmp_path / f"out.{format}", format, [FORMULAS] * 2)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert rows_of(tmp_path / "out.csv") == [["'" + cell for cell in FORMULAS]] * 2
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


def test_standard_output(capsysbinary):
    write_table(None, "csv", [["n"], [-1.5]])
    write_json(None, [{"a": "新"}])
    assert capsysbinary.readouterr().out.decode() == '\ufeffn\r\n-1.5\r\n{"a":"新"}\n'


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(UsageError, match="csv"):
        write_table(path, "xlsx", [["text"], ["x" * 40000]])
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    with pytest.raises(UsageError, match="cannot be written"):
        write_json(tmp_path / "missing/out.jsonl", [])


def test_a_table_is_written_back_whole_even_onto_itself(tmp_path):
    path = tmp_path / "a.csv"
    records, _ = read(path, "Report\ntext;label;n\none;mine;-5\n\nbad;a;b;c\ntwo\n")
    write_back(path, path, {records[0].place: (["x", "y"], 0.5), records[1].place: ([], 0.0)})
    assert rows_of(path) == [
        ["Report"],
        ["text", "label", "n", "", "predicted", "confidence"],
        ["one", "mine", "-5", "", "x; y", "0.5"],
        [],
        ["bad", "a", "b", "c"],
        ["two", "", "", "", "", "0"],
    ]
    assert labelled_texts(path)[0] == ("one", "mine")


def test_a_workbook_keeps_its_formulas_and_sheets(tmp_path):
    source, target = tmp_path / "a.xlsx", tmp_path / "b.xlsx"
    [record], _ = read(source, workbook_of(notes=[["hi"]], pages=[["text", "confidence"], ["one", "=1+1"]]))
    write_back(source, target, {record.place: (["=x"], 0.25)})
    book = openpyxl.load_workbook(target)
    assert list(book["notes"].values) == [("hi",)]
    assert list(book["pages"].values) == [
        ("text", "confidence", "predicted 2", "confidence 2"),
        ("one", "=1+1", "=x", 0.25),
    ]
    assert [cell.data_type for cell in book["pages"][2]] == ["s", "f", "s", "n"]


def test_only_tables_are_written_back(tmp_path):
    (tmp_path / "a.html").write_text("<p>x")
    with pytest.raises(UsageError, match="no table"):
        write_back(tmp_path / "a.html", tmp_path / "b.csv", {})


@pytest.fixture
def pages(tmp_path):
    with Collection(tmp_path / "c") as collection:
        collection.add([{"text": "新闻", "label": "a"}, {"text": "news", "label": "b"}])
        yield collection


@pytest.mark.parametrize(
    "name", ["jsonl", "ndjson", "json", "csv", "TSV", "xlsx", "jsonl.gz", "csv.bz2", "tsv.xz", "json.zst"]
)
def test_an_export_has_the_format_that_its_name_says(tmp_path, pages, name):
    pages.export(path := tmp_path / f"out.{name}", text=True)
    format = name.partition(".")[0].lower().replace("ndjson", "jsonl")
    assert labelled_texts(path, format=format) == [("新闻", "a"), ("news", "b")]
    assert (b"news" in path.read_bytes()) == ("." not in name and name != "xlsx")


def test_a_json_export_is_one_array(tmp_path, pages):
    pages.export(path := tmp_path / "out.json.gz")
    assert [page["text"] for page in json.loads(gzip.decompress(path.read_bytes()))] == ["新闻", "news"]


@pytest.mark.parametrize(
    ("name", "format"),
    [("o.xml", None), ("o.xls", "csv"), ("o.csv", "jsonl"), ("o.jsonl", "csv"), ("o.xlsx.gz", None)],
)
def test_a_name_that_would_mislead_is_refused(tmp_path, pages, name, format):
    with pytest.raises(UsageError, match=name):
        pages.export(tmp_path / name, format=format)
    assert not (tmp_path / name).exists()


def test_a_table_is_written_back_only_as_a_table(tmp_path):
    (tmp_path / "a.csv").write_text("text\none\n")
    with pytest.raises(UsageError, match="csv, tsv, xlsx"):
        write_back(tmp_path / "a.csv", tmp_path / "b.jsonl", {})
