import pytest

from pagekin.core.errors import InputError
from pagekin.corpora.readers.categories import read_categories
from support.reading import workbook_of

CSV = "name,about\n体育,足球比赛的结果\nmoney,\n"
ROWS = [["name", "about"], ["体育", "足球比赛的结果"], ["money"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV.encode("gbk")),
        ("a.csv", f"```csv\n{CSV}```\n".encode()),
        ("a.tsv", "说明\t类别\r\n足球比赛的结果\t体育\r\n\tmoney\r\n".encode("utf-16")),
        ("a.txt", "# mine\n- 体育：足球比赛的结果\n\n2. money\n".encode()),
        ("a.json", '{"体育": "足球比赛的结果", "money": null}'.encode()),
        ("a.jsonl", '{"name": "体育", "about": "足球比赛的结果"}\n"money"\n'.encode()),
        ("a.xlsx", workbook_of(notes=[["Read me"]], categories=ROWS)),
        ("a.xlsx", workbook_of(categories=ROWS[1:])),
    ],
    ids=range(8),
)
def test_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_categories(tmp_path / name) == {"体育": "足球比赛的结果", "money": None}


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", ""), ("a.csv", "name\n"), ("a.json", "[{"), ("a.json", "[7]")]
)
def test_a_list_that_cannot_be_used_is_named(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=name):
        read_categories(tmp_path / name)
