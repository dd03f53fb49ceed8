"""Small files for the readers' tests, and what is read from them."""

import io
import tarfile
import zipfile

from pagekin.core.page import Record, Skip
from pagekin.corpora.inputs import read_inputs
from pagekin.corpora.options import ReadOptions


def read(path, content=None, **options):
    """The records and the skips of a file, which is written first if `content` is given."""
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    found = list(read_inputs([path], ReadOptions(**options)))
    return [r for r in found if isinstance(r, Record)], [s for s in found if isinstance(s, Skip)]


def labelled_texts(path, content=None, **options):
    records, skips = read(path, content, **options)
    assert not skips
    return [(record.page.text, *record.labels) for record in records]


def zip_of(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def tar_of(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def workbook_of(**sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def warc_record(url, body, headers="", kind="response", status="200 OK", media_type="text/html"):
    block = f"HTTP/1.1 {status}\r\nContent-Type: {media_type}\r\n{headers}\r\n".encode() + body
    if kind == "conversion":
        block = body
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(block)}\r\n"
    inner_type = "text/plain" if kind == "conversion" else "application/http"
    return f"{head}Content-Type: {inner_type}\r\n\r\n".encode() + block + b"\r\n\r\n"
