import gzip
import zlib

import brotlicffi
import pytest

from pagekin.core import limits
from support.reading import labelled_texts, read, warc_record

HTML = "<p>天气预报</p>".encode()
URL = "http://a.test/"
CHUNKED = "Transfer-Encoding: chunked\r\n"
ENCODERS = {"gzip": gzip.compress, "br": brotlicffi.compress, "deflate": zlib.compress}


def chunked(body):
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:5], body[5:], b""))


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("", HTML),
        (CHUNKED, chunked(HTML)),
        (CHUNKED, HTML),
        (CHUNKED + "Content-Encoding: gzip\r\n", chunked(gzip.compress(HTML, mtime=0))),
        *((f"Content-Encoding: {name}\r\n", encode(HTML)) for name, encode in ENCODERS.items()),
        *((f"Content-Encoding: {name}\r\n", HTML) for name in ENCODERS),
    ],
    ids=range(10),
)
def test_however_a_page_is_stored_it_reads_the_same(tmp_path, headers, body):
    [record], skips = read(tmp_path / "a.warc", warc_record(f"<{URL}>", body, headers))
    assert (record.page.id, record.html, record.content_type, skips) == (URL, HTML, "text/html", [])


def test_revisits_errors_and_images_replace_no_page(tmp_path):
    others = [{"kind": "revisit"}, {"status": "404 Not Found"}, {"media_type": "image/png"}]
    content = warc_record(URL, HTML) + b"".join(warc_record(URL, b"x", **other) for other in others)
    [record], skips = read(tmp_path / "a.warc", content)
    assert record.html == HTML
    assert [skip.failed for skip in skips] == [False] * 3


RECORDS = [warc_record(f"{URL}{number}", HTML) for number in range(5)]


def test_gzipped_as_one_stream(tmp_path):
    records, skips = read(tmp_path / "a.warc.gz", gzip.compress(b"".join(RECORDS)))
    assert (len(records), skips) == (5, [])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kept", [0.1, 0.5, 0.7, 0.85])
def test_a_cut_archive_keeps_its_whole_records(tmp_path, pack, kept):
    parts = [pack(record) for record in RECORDS]
    records, [skip] = read(tmp_path / "a.warc", parts[0] + parts[1] + parts[2][: int(len(parts[2]) * kept)])
    assert [record.html for record in records] == [HTML, HTML]
    assert "cut short" in skip.reason


def test_reading_goes_on_after_a_damaged_record(tmp_path):
    records, [skip] = read(tmp_path / "a.warc", RECORDS[0] + RECORDS[1][3:] + RECORDS[2])
    assert [record.page.id for record in records] == [URL + "0", URL + "2"]
    assert skip.failed


@pytest.mark.parametrize("name", ENCODERS)
def test_a_body_that_expands_too_far_is_refused_alone(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1000)
    bomb = warc_record(URL, ENCODERS[name](b"<" * 9000), f"Content-Encoding: {name}\r\n")
    [record], [skip] = read(tmp_path / "a.warc", bomb + RECORDS[0])
    assert record.html == HTML
    assert "over the limit" in skip.reason


def test_wet(tmp_path):
    assert labelled_texts(tmp_path / "a.wet", warc_record(URL, "天气".encode(), kind="conversion")) == [
        ("天气",)
    ]


def test_arc(tmp_path):
    def entry(url, body):
        return f"{url} 0.0.0.0 20240101000000 text/html {len(body)}\n".encode() + body + b"\n"

    description = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    response = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + HTML
    [record], skips = read(tmp_path / "a.arc", entry("filedesc://a.arc", description) + entry(URL, response))
    assert (record.html, skips) == (HTML, [])


def with_warc_header(header):
    return warc_record(URL, HTML[:9]).replace(b"WARC-Type", header + b"\r\nWARC-Type")


@pytest.mark.parametrize(
    "part",
    [
        with_warc_header(b"WARC-Truncated: length"),
        with_warc_header(b"WARC-Segment-Number: 1") + warc_record(URL, HTML[9:], kind="continuation"),
        warc_record(URL, HTML[:9], f"Content-Length: {len(HTML)}\r\n"),
        warc_record(URL, chunked(HTML)[:20], CHUNKED),
        *(
            warc_record(URL, encode(HTML)[:-9], f"Content-Encoding: {name}\r\n")
            for name, encode in ENCODERS.items()
        ),
    ],
    ids=range(7),
)
def test_a_part_of_a_page_is_reported_and_not_read(tmp_path, part):
    records, [skip] = read(tmp_path / "a.warc", warc_record(URL, HTML) + part + RECORDS[0])
    assert [record.html for record in records] == [HTML, HTML]
    assert skip.failed and URL in skip.place
