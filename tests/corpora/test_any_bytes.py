"""No bytes crash a reader, and whatever it gives can be stored."""

import gzip
from dataclasses import asdict

import orjson
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from pagekin.corpora.options import FORMATS
from support.reading import read, tar_of, warc_record, workbook_of, zip_of

LINES = '{"id": 1, "text": "新闻", "labels": ["a"], "date": "2024-01-01", "meta": {"n": 1e3}}\n'.encode() * 2
FILES = {"a/b.txt": b"text", "a/" + "长" * 60 + ".jsonl": LINES}
SAMPLES = {
    "a.jsonl": LINES,
    "a.json": b"[" + LINES + b"]",
    "a.csv": 'id,text,labels,date,meta\n1,"新,闻","[""a""]",2024/1/1,{}\n'.encode(),
    "a.txt": "a\t新闻\nb\ttext\n".encode("utf-16"),
    "a.gz": gzip.compress(LINES, mtime=0),
    "a.zst": zstandard.compress(LINES),
    "a.zip": zip_of(FILES),
    "a.tar": tar_of(FILES)[:3600],
    "a.xlsx": workbook_of(pages=[["text", "label"], ["新闻", 1]]),
    "a.warc": warc_record("http://a.test/", b"3\r\n<p>\r\n0\r\n\r\n", "Transfer-Encoding: chunked\r\n") * 2,
}
PIECES = st.binary(max_size=6) | st.sampled_from(
    [b"\n", b'"', b"\t", b"-", b"9" * 30, b"\xff" * 4, b"\\ud800"]
)


def check(path, content, **options):
    records, skips = read(path, content, **options)
    assert records or skips
    assert all(record.page.id for record in records)
    orjson.dumps([[asdict(record.page), record.labels, record.place] for record in records])
    orjson.dumps(skips)


@pytest.mark.parametrize("name", SAMPLES)
@given(
    st.lists(st.tuples(st.integers(0, 6000), st.booleans(), PIECES), max_size=4),
    st.integers(0, 9000),
    st.booleans(),
)
def test_damaged_files(tmp_path, name, edits, length, require_text):
    content = bytearray(SAMPLES[name])
    for position, overwrite, piece in edits:
        position %= len(content)
        content[position : position + overwrite * len(piece)] = piece
    check(tmp_path / name, content[: length or None], require_text=require_text, labels_from_folders=True)


@pytest.mark.parametrize("format", [None, *FORMATS])
@given(st.lists(PIECES).map(b"".join))
def test_arbitrary_bytes(tmp_path, format, content):
    check(tmp_path / "a", content, format=format)
