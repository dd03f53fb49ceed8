"""A crawl's WARC file loses no whole record, wherever an earlier crawl was killed."""

import gzip

import pytest

from pagekin.core.errors import InputError
from pagekin.crawler.fetch.archive import Archive
from pagekin.crawler.visit import Response
from support.reading import read, warc_record


def append(path, *numbers):
    archive = Archive(path)
    for number in numbers:
        response = Response(status=200, headers=[("Content-Type", "text/html")], body=b"<p>WARC/1.0 \x1f\x8b")
        archive.write(f"http://a.test/{number}", response)
    archive.close()


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_only_half_a_record_is_cut(tmp_path, name):
    append(path := tmp_path / name, 1, 2)
    whole = path.stat().st_size
    append(path, 3)
    content = path.read_bytes()
    for kept in [*range(whole, len(content), 7), whole + 1, len(content) - 1]:
        path.write_bytes(content[:kept])
        append(path, 4)
        append(path, 5)
        records, skips = read(path)
        assert ([record.page.url[-1] for record in records], skips) == (list("1245"), [])


@pytest.mark.parametrize(("name", "pack"), [("a.warc", bytes), ("a.warc.gz", gzip.compress)])
def test_records_after_a_damaged_one_stay(tmp_path, name, pack):
    record = pack(warc_record("http://a.test/", b"<p>one"))
    (path := tmp_path / name).write_bytes(record[:40] + record * 2 + record[:40])
    append(path)
    assert path.read_bytes() == record[:40] + record * 2


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.warc", b"my notes"), ("a.warc.gz", gzip.compress(warc_record("http://a.test/", b"one") * 9)[:-4])],
    ids=["no warc", "one cut stream"],
)
def test_a_file_that_would_lose_more_is_left_alone(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="--warc"):
        append(path, 1)
    assert path.read_bytes() == content
