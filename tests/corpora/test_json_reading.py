import bz2
import gzip
import io
import json
import lzma
from dataclasses import asdict

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.corpora.fields import record_from
from pagekin.corpora.inputs import read_inputs
from pagekin.corpora.writers.json_values import write_json
from support.reading import labelled_texts, read

PAGES = [
    {"text": "主队在最后一分钟进球，赢得了比赛。", "label": "体育"},
    {"text": "Rates rise", "labels": [7]},
]
EXPECTED = [("主队在最后一分钟进球，赢得了比赛。", "体育"), ("Rates rise", "7")]
LINES = "".join(json.dumps(page, ensure_ascii=False) + "\n" for page in PAGES)
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        json.dumps(PAGES, ensure_ascii=False),
        f"```json\n{LINES}```\n",
        json.dumps({"title": "export", "data": PAGES}, ensure_ascii=False, indent=2),
        "\n".join(json.dumps(page, ensure_ascii=False, indent=1) for page in PAGES),
    ],
    ids=["lines", "crlf", "array", "fenced", "wrapped", "series"],
)
def test_every_shape_gives_the_same_pages(tmp_path, name, encoding, content):
    assert labelled_texts(tmp_path / name, content.encode(encoding)) == EXPECTED


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_parts_are_joined_and_a_cut_is_reported(tmp_path, compress):
    part = compress(LINES.encode())
    assert labelled_texts(tmp_path / "a.jsonl", part * 2) == EXPECTED * 2
    records, [skip] = read(tmp_path / "a.jsonl", part + part[:30])
    assert len(records) == 2
    assert skip.failed
    assert "cut short" in skip.reason


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINES.encode()))))
    assert [record.place for record in read_inputs(["-"])] == [f"standard input line {n}" for n in (1, 2)]


def test_a_missing_input_stops_everything_first(tmp_path):
    (tmp_path / "a.jsonl").write_text(LINES)
    with pytest.raises(InputError, match=r"b\.jsonl"):
        read_inputs([tmp_path / "a.jsonl", tmp_path / "b.jsonl"])


def test_bad_lines_are_named_and_the_rest_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 5000)
    bad = ["{oops", "7", '{"other": 1}', '{"text": {}}', "[" * 4000, json.dumps({"text": "x" * 9000})]
    bad.append(json.dumps({"title": "t", "story": "long " * 99}))
    records, skips = read(tmp_path / "a.jsonl", "\n".join(['{"text": ""}', *bad, '{"text": "it’s"}']))
    assert [record.page.text for record in records] == ["", "it’s"]
    assert [skip.place for skip in skips] == [f"{tmp_path / 'a.jsonl'} line {n}" for n in range(2, 9)]
    assert "'story'" in skips[-1].reason


def test_what_other_json_writers_allow(tmp_path):
    lines = '{"text": "a\\ud83d", "score": NaN}\n{"id": 123456789012345678901234567890, "text": "b"}'
    (first, second), _ = read(tmp_path / "a.jsonl", lines)
    assert (first.page.text, first.page.meta) == ("a\ufffd", {"score": None})
    assert second.page.id == "123456789012345678901234567890"


def test_a_long_array_is_read_up_to_its_fault(tmp_path):
    texts = [f"第{number}页" * (number % 50) for number in range(2000)]
    content = json.dumps([{"text": text} for text in texts], indent=1)[:-2] + ",\n{broken}]"
    records, [skip] = read(tmp_path / "a.json", content)
    assert [record.page.text for record in records] == texts
    assert "Line 6002 " in skip.reason


def test_a_misspelled_key_is_reported(tmp_path):
    _, [skip] = read(tmp_path / "a.jsonl", LINES, label_column="kind")
    assert "--label-column" in skip.reason


def test_ids():
    given_id = record_from({"id": 12.0, "url": "HTTP://A.test", "text": "x"})
    assert (given_id.page.id, given_id.page.url, given_id.bare_id) == ("12", "http://a.test/", True)
    by_url = record_from({"url": "http://a.test/#top", "html": "<p>x"})
    assert (by_url.page.id, by_url.bare_id, by_url.html) == ("http://a.test/", False, "<p>x")
    hashes = [record_from({"text": text}).page.id for text in ("x", "x", "y")]
    assert hashes[0] == hashes[1] != hashes[2]
    assert not record_from({"id": hashes[0], "text": "x"}).bare_id


@pytest.mark.parametrize("link", ["点击查看", "-", "无", "#", "n.a.", "see above", "javascript:void(0)"])
def test_a_link_that_is_no_url_is_no_id(link):
    first, second = (record_from({"url": link, "text": text}).page for text in "ab")
    assert first.id != second.id
    assert (first.url, first.meta) == ("", {"url": link})


@pytest.mark.parametrize("url", ["http://a.test/#/news/1", "http://a.test/#!news/1", "/news/1", "a.html"])
def test_routes_and_relative_urls_are_ids(url):
    assert record_from({"url": url, "text": "a"}).page.id == url


def test_ids_can_be_ignored(tmp_path):
    lines = "".join(json.dumps({"id": 1, "url": "http://a.test/", "text": text}) + "\n" for text in "ab")
    first, second = (record.page for record in read(tmp_path / "a.jsonl", lines, ignore_ids=True)[0])
    assert first.id != second.id
    assert (first.url, first.meta) == ("http://a.test/", {"id": 1})


def test_columns_as_lists_are_not_taken_for_one_page(tmp_path):
    records, [skip] = read(tmp_path / "a.json", '{"text": ["a", "b"], "label": ["x", "y"]}')
    assert not records and "several pages" in skip.reason
    assert labelled_texts(tmp_path / "a.json", '{"text": ["a", "b"], "label": "x"}') == [("a\nb", "x")]


def test_other_keys_pass_through_and_guesses_do_not():
    fields = {"text": "x", "category": "c", "meta": {"a": 1}, "date": "01/02/2024"}
    record = record_from({**fields, "predicted": ["p"], "confidence": 0.9})
    assert (record.labels, record.page.meta) == ((), {"category": "c", "a": 1, "date": "01/02/2024"})
    assert record_from({"正文": "x", "类别": "c"}).labels == ("c",)


@given(
    st.fixed_dictionaries(
        {"text": st.text()},
        optional={
            "id": st.text() | st.integers(),
            "url": st.sampled_from(["http://a.test/新", "www.a.test"]),
            "title": st.text(),
            "date": st.sampled_from(["2024年3月5日", "soon"]),
            "labels": st.lists(st.text("ab/ ;", max_size=9)),
            "meta": st.dictionaries(st.sampled_from(["text", "predicted", "n"]), st.integers() | st.text()),
        },
    )
)
def test_an_exported_page_comes_back_the_same(tmp_path, fields):
    record = record_from(fields)
    write_json(tmp_path / "out.jsonl", [{**asdict(record.page), "labels": record.labels, "predicted": ["p"]}])
    [again], _ = read(tmp_path / "out.jsonl")
    assert (again.page, again.labels) == (record.page, record.labels)


def test_a_line_in_another_encoding_is_refused_and_a_replacement_character_is_not(tmp_path):
    content = (LINES * 9 + '{"text": "\ufffd\ufffd\ufffd\ufffd\ufffd"}\n').encode() + LINES.encode("gbk")
    records, [skip] = read(tmp_path / "a.jsonl", content, encoding="utf-8")
    assert len(records) == 20 and "--encoding" in skip.reason


def test_dates_that_could_be_two_days_are_warned_of_once(tmp_path, caplog):
    read(tmp_path / "a.csv", "text,date\na,01/02/2024\nb,03/04/2024\n")
    [warning] = caplog.messages
    assert "a.csv" in warning
