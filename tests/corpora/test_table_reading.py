import io
import zipfile
from datetime import datetime

import pytest

from support.reading import labelled_texts, read, workbook_of, zip_of

FIRST, SECOND = "主队在最后一分钟进球，赢得了比赛。", "这款手机的电池更大，屏幕更亮。"
EXPECTED = [(FIRST, "体育"), (SECOND, "科技")]
CSV = f"正文,类别\n{FIRST},体育\n{SECOND},科技\n"
TABBED = f"体育\t{FIRST}\n科技\t{SECOND}\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv", CSV.replace(",", ";").replace("\n", "\r\n")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", "sep=|\n" + CSV.replace(",", "|")),
        ("a.csv", "三月的文章,\n\n" + CSV.replace("\n", ",,\n,,\n")),
        ("a.csv", CSV.replace("正文,类别", " Body Text , Label（必填）")),
        ("a.txt", CSV.replace(",", "\t")),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.tsv", TABBED),
        ("a.txt", TABBED),
        ("a.txt", f"{FIRST}\t体育\n{SECOND}\t科技\n"),
        ("a.train", f"__label__体育 {FIRST}\n\n{SECOND}\t__label__科技\n"),
    ],
    ids=lambda value: ascii(value[:8]),
)
def test_tables_as_people_save_them(tmp_path, name, content, encoding):
    assert labelled_texts(tmp_path / name, content.encode(encoding)) == EXPECTED


@pytest.mark.parametrize("headings", ["內容,類別", "text,label"])
@pytest.mark.parametrize("text", ["主隊在最後一分鐘進球", "恒生指數裏面的表現"])
def test_big5_as_windows_writes_it(tmp_path, headings, text):
    assert labelled_texts(tmp_path / "a.csv", f"{headings}\n{text},a\n".encode("cp950")) == [(text, "a")]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_chinese_that_starts_far_into_the_file(tmp_path, encoding):
    content = "text,label\n" + f"{'word ' * 200},a\n" * 300 + CSV.partition("\n")[2]
    assert labelled_texts(tmp_path / "a.csv", content.encode(encoding))[-2:] == EXPECTED


def test_a_wrong_encoding_is_reported(tmp_path):
    records, [skip] = read(tmp_path / "a.csv", f"text\n{FIRST}".encode("gbk"), encoding="utf-8")
    assert not records
    assert "--encoding" in skip.reason


def test_unknown_headings_are_listed_and_can_be_named(tmp_path):
    path = tmp_path / "a.csv"
    _, [skip] = read(path, CSV.replace("正文,类别", "甲,乙"))
    assert "'甲', '乙'" in skip.reason
    assert labelled_texts(path, text_column="甲", label_column="乙") == EXPECTED
    assert "'丙'" in read(path, text_column="甲", label_column="丙")[1][0].reason
    assert labelled_texts(path, CSV.partition("\n")[2], text_column="1", label_column="2") == EXPECTED
    assert labelled_texts(path, CSV, text_column="1", label_column="2") == EXPECTED


def test_ids_without_text_make_records_unless_a_column_may_hold_it(tmp_path):
    [record], _ = read(tmp_path / "a.csv", "id,label,predicted\n7,a,b\n")
    assert (record.page.id, record.page.text, record.labels) == ("7", "", ("a",))
    records, [skip] = read(tmp_path / "a.csv", "id,label,story\n7,a,b\n")
    assert not records and "--text-column" in skip.reason


def test_a_bad_row_costs_only_itself(tmp_path):
    content = 'text,label\n"open,a\nplain,b\n"two\nlines",c\none, two,d\nshort\n"last,e\nend,f\n'
    records, skips = read(tmp_path / "a.csv", content)
    assert [record.page.text for record in records] == ["plain", "two\nlines", "short", "end"]
    assert [skip.place.split()[-1] for skip in skips] == ["2", "6", "8"]


def test_quotes_in_unquoted_tsv_are_text(tmp_path):
    content = 'text\tlabel\n"Go" he said\ta\n"open\tb\n'
    assert labelled_texts(tmp_path / "a.tsv", content) == [('"Go" he said', "a"), ('"open', "b")]


def test_several_labels_in_a_cell(tmp_path):
    content = "text,labels\nw,a; b\nx,\"['a', 'b']\"\ny,\"a, c\"\nz,#N/A\n"
    assert labelled_texts(tmp_path / "a.csv", content) == [
        ("w", "a", "b"),
        ("x", "a", "b"),
        ("y", "a, c"),
        ("z",),
    ]
    assert labelled_texts(tmp_path / "a.csv", label_separator=",")[2] == ("y", "a", "c")
    assert labelled_texts(tmp_path / "a.csv", ignore_labels=True)[0] == ("w",)


def test_a_workbook(tmp_path):
    rows = [["Pages"], [], ["ID", "内容", "分类", "日期", "views"], [7, FIRST, 2.0, datetime(2024, 3, 5), 12]]
    [record], [skip] = read(tmp_path / "a.xlsx", workbook_of(notes=[["Read me"]], pages=rows))
    page = record.page
    assert (page.id, page.text, page.date, page.meta) == ("7", FIRST, "2024-03-05", {"views": 12})
    assert record.labels == ("2",)
    assert record.place.endswith("sheet 'pages' row 4")
    assert not skip.failed


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        ("a.txt", "# seeds\nhttp://a.test/1\n\nhttp://a.test/2,3\n", ()),
        ("a.txt", "http://a.test/1\tx\nhttp://a.test/2,3\tx\n", ("x",)),
        ("a.tsv", "x\thttp://a.test/1\nx\thttp://a.test/2,3\n", ("x",)),
        ("a.csv", 'http://a.test/1,x\n"http://a.test/2,3",x\n', ("x",)),
        ("a.csv", '网址,分类,predicted\na.test/1,x,p\n"HTTP://a.test/2,3#top",x,p\n', ("x",)),
        ("a.txt", "# mine\nhttp://a.test/1,x\nhttp://a.test/2,3, x\n", ("x",)),
        ("a.txt", "http://a.test/1，x\nhttp://a.test/2,3，x\n", ("x",)),
        ("a.txt", "http://a.test/1,x,y,\n,,\nhttp://a.test/2,3,x,y,\n", ("x", "y")),
        ("a.txt", "x,http://a.test/1\nx,http://a.test/2,3\n", ("x",)),
        ("a.txt", "http://a.test/1 x; y\nhttp://a.test/2,3 x; y\n", ("x", "y")),
        ("a.csv", 'http://a.test/1,link\n"http://a.test/2,3",link\n', ("link",)),
        ("a.json", '["http://a.test/1", "http://a.test/2,3"]', ()),
        ("a.xlsx", workbook_of(urls=[["http://a.test/1", "x"], ["http://a.test/2,3", "x"]]), ("x",)),
    ],
    ids=range(13),
)
def test_rows_that_only_refer_to_pages(tmp_path, name, content, labels):
    records, skips = read(tmp_path / name, content, require_text=False)
    assert not skips
    assert [(r.page.url, r.labels) for r in records] == [
        ("http://a.test/1", labels),
        ("http://a.test/2,3", labels),
    ]


def test_plain_text_is_one_page_unless_lines_are_asked_for(tmp_path):
    assert labelled_texts(tmp_path / "a.txt", "\tone\r\n\ttwo\r\n") == [("one\n\ttwo",)]
    assert labelled_texts(tmp_path / "a.txt", "one\ntwo\n", format="lines") == [("one",), ("two",)]


@pytest.mark.parametrize(
    ("text", "encoding"), [("café", "utf-8"), ("it’s", "utf-8"), ("体育", "gbk"), ("\ufeff体育", "utf-16-be")]
)
def test_a_character_or_two_show_the_encoding(tmp_path, text, encoding):
    mark, word = text[: text.count("\ufeff")], text.lstrip("\ufeff")
    assert labelled_texts(tmp_path / "a.csv", f"{mark}text\n{word}\n".encode(encoding)) == [(word,)]
    assert labelled_texts(tmp_path / "a.txt", f"{text}\n".encode(encoding)) == [(word,)]


def test_labelled_lines_saved_by_a_spreadsheet(tmp_path):
    content = 'a\t"He said ""go"" twice"\t\n"b"\t"Go" or "stay"\t\n'
    assert labelled_texts(tmp_path / "a.txt", content) == [
        ('He said "go" twice', "a"),
        ('"Go" or "stay"', "b"),
    ]


def test_three_columns_without_headings_are_not_guessed_at(tmp_path):
    records, [skip] = read(tmp_path / "a.txt", "1\ta\tone\n2\tb\ttwo\n")
    assert not records
    assert "--text-column" in skip.reason
    assert labelled_texts(tmp_path / "a.txt", text_column="3", label_column="2") == [
        ("one", "a"),
        ("two", "b"),
    ]


@pytest.mark.parametrize("headings", ["", "id\ttext\tlabel\n"])
@pytest.mark.parametrize("last", ['Phone is 6.1"\ttech', 'Phone\ttech"'])
def test_two_stray_quotes_in_a_tsv_swallow_no_rows(tmp_path, headings, last):
    content = f'{headings}1\t"We will win\tsports\n2\tBank\tmoney\n3\t{last}\n'
    pages = labelled_texts(tmp_path / "a.tsv", content, text_column="2", label_column="3")
    assert pages == [('"We will win', "sports"), ("Bank", "money"), tuple(last.split("\t"))]


@pytest.mark.parametrize(
    "texts",
    [["one\n\ttwo\n\tthree"], ["one\ntwo\tthree\nfour\nfive"], ["one\ntwo", "a\nb\tc\nd\te"]],
    ids=range(3),
)
def test_a_quoted_cell_of_a_tsv_may_hold_lines_and_tabs(tmp_path, texts):
    content = "label\ttext\n" + "".join(f'a\t"{text}"\n' for text in texts)
    assert labelled_texts(tmp_path / "a.tsv", content) == [(text, "a") for text in texts]


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
@pytest.mark.parametrize("label", ["review", "article", "topic", "评论"])
def test_a_first_label_that_could_be_a_heading_loses_no_row(tmp_path, name, label):
    rows = [("The phone is a good one", label), ("The match began late", "sports")]
    records, skips = read(tmp_path / name, "".join(f"{own}\t{text}\n" for text, own in rows))
    assert [(r.page.text, *r.labels) for r in records] == rows or "--text-column" in skips[0].reason
    assert len(records) in (0, 2)
    assert labelled_texts(tmp_path / name, text_column="2", label_column="1") == rows


def test_a_row_of_heading_words_below_the_headings_is_a_page(tmp_path):
    content = "text,tag\nThe match began,sports\nsummary,review\n"
    assert labelled_texts(tmp_path / "a.csv", content) == [("The match began",), ("summary",)]
    records, [skip] = read(tmp_path / "a.csv", content.partition("\n")[2])
    assert not records and "--text-column" in skip.reason


def test_ids_before_texts_are_not_taken_for_labels(tmp_path):
    records, [skip] = read(tmp_path / "a.tsv", "".join(f"{n}\t{FIRST}{n}\n" for n in range(30)))
    assert not records and "--text-column" in skip.reason


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "train"])
@pytest.mark.parametrize(
    ("line", "page"),
    [
        ("__label__1 , title , text", ("title , text", "1")),
        ("__label__体育,主队 赢得 比赛", ("主队 赢得 比赛", "体育")),
        ("__label__a,__label__b\tone two", ("one two", "a", "b")),
    ],
)
def test_fasttext_with_commas(tmp_path, name, line, page):
    assert labelled_texts(tmp_path / name, f"{line}\n{line}\n") == [page, page]


@pytest.mark.parametrize("separator", ["#", "，", "、", " ", ", ", "+"])
def test_labels_that_are_run_together_are_refused(tmp_path, separator):
    path, sign = tmp_path / "a.csv", separator.strip() or " "
    records, [skip] = read(path, f'text,label\nx,"体育{separator}财经"\ny,体育\nz,财经\n')
    assert len(records) == 2
    assert skip.failed and f'--label-separator "{sign}"' in skip.reason
    assert labelled_texts(path, label_separator=sign)[0] == ("x", "体育", "财经")
    assert labelled_texts(path, label_separator=";")[0] == ("x", f"体育{separator}财经")


def test_a_joined_label_whose_parts_come_much_later_is_reported(tmp_path):
    records, [skip] = read(tmp_path / "a.csv", "text,label\nx,a#b\n" + "y,a\n" * 1500 + "z,b\n")
    assert len(records) == 1502 and skip.failed and skip.place.endswith("line 2")


def test_a_list_says_that_each_item_is_one_label(tmp_path):
    content = 'text,label\nx,"[""a b""]"\ny,a\nz,b\n'
    assert labelled_texts(tmp_path / "a.csv", content)[0] == ("x", "a b")


def edited(workbook, *changes):
    with zipfile.ZipFile(io.BytesIO(workbook)) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    for old, new in changes:
        assert any(old in part for part in parts.values())
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    return zip_of(parts)


def test_a_formula_counts_by_its_saved_value_and_is_refused_without_one(tmp_path):
    rows = [
        ["text", "label", "note"],
        ["w", "a"],
        ["x", "=A1"],
        ["y", "=A2"],
        ["z", "=A3"],
        ["v", "c", "=A4"],
    ]
    content = edited(
        workbook_of(pages=rows),
        (b"><f>A1</f><v></v>", b' t="str"><f>A1</f><v>b</v>'),
        (b"><f>A2</f>", b' t="str"><f>A2</f>'),
    )
    records, [skip] = read(tmp_path / "a.xlsx", content)
    assert [(r.page.text, *r.labels) for r in records] == [("w", "a"), ("x", "b"), ("y",), ("v", "c")]
    assert skip.failed and "formula" in skip.reason and skip.place.endswith("row 5")


def test_a_strict_workbook_is_a_failure_that_names_the_cause(tmp_path):
    content = edited(
        workbook_of(pages=[["text"], ["one"]]),
        (b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"),
        (b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"),
    )
    records, [skip] = read(tmp_path / "a.xlsx", content)
    assert not records and skip.failed and "Strict" in skip.reason


@pytest.mark.parametrize(
    "content",
    [
        TABBED.replace("\t", ","),
        "sports,We won, and went home.\nmoney,Banks fell.\n",
        '"We won, and went home.";sports\r\nBanks fell.;money\r\n',
    ],
)
def test_a_text_file_that_may_be_a_table_is_not_taken_for_one_page(tmp_path, content):
    records, [skip] = read(tmp_path / "a.txt", content)
    assert not records and "--format text" in skip.reason and "--text-column" in skip.reason
    assert len(read(tmp_path / "a.txt", content, format="text")[0]) == 1
    assert len(read(tmp_path / "a.txt", content, format="csv", label_column="1", text_column="2")[0]) == 2


@pytest.mark.parametrize(
    "content",
    [
        "昨天，主队赢得了比赛。\n赛后，教练很高兴。\n",
        "First, we won.\nThen, we went home.\n",
        "床前明月光，疑是地上霜\n举头望明月，低头思故乡\n",
    ],
)
def test_prose_with_commas_is_one_page(tmp_path, content):
    records, skips = read(tmp_path / "a.txt", content)
    assert len(records) == 1 and not skips


def test_a_title_above_urls_is_passed_over_and_an_id_or_address_is_not(tmp_path):
    content = "Pages to read, by date\n三月的网址：\n\nx7,news\na.test/1\nhttp://a.test/2,news\n"
    records, _ = read(tmp_path / "a.txt", content, require_text=False)
    assert [record.page.id for record in records] == ["x7", "a.test/1", "http://a.test/2"]
