"""What Windows does differently, imitated so that it is tested on every system."""

import mimetypes
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from pagekin import Collection
from pagekin.web.app import create_app


@pytest.fixture
def pages(tmp_path):
    with Collection(tmp_path / "c") as collection:
        collection.add([{"id": "library", "text": "The library opens at nine."}], jobs=1)
        yield collection


def test_a_wildcard_in_a_query_is_not_replaced_by_a_file_name(pages, tmp_path):
    (tmp_path / "libretto").mkdir()
    as_on_windows = (
        "import os, types, typer.core; from pagekin.cli.main import main;"
        "typer.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'}); main()"
    )
    command = [sys.executable, "-c", as_on_windows, "search", "c", "libr*", "--json"]
    assert '"library"' in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("name", "wanted"),
    [("app.js", "text/javascript"), ("app.css", "text/css"), ("icon.svg", "image/svg+xml")],
)
def test_static_files_keep_their_types_whatever_the_registry_says(pages, name, wanted):
    mimetypes.add_type("text/plain", Path(name).suffix)
    answer = TestClient(create_app(pages), base_url="http://localhost:8000").get(f"/static/{name}")
    assert answer.headers["content-type"].partition(";")[0] == wanted


def refuse_the_manifest(monkeypatch, method, times):
    """Makes a method of Path fail on the manifest, as it does while another process uses that file."""
    real, refusals = getattr(Path, method), []

    def refusing(path, *arguments):
        if path.name.startswith("manifest.json") and len(refusals) < times:
            refusals.append(path)
            raise PermissionError(13, "Access is denied", str(path))
        return real(path, *arguments)

    monkeypatch.setattr("pagekin.indexer.arrayfile._SHARING_SECONDS", 1)
    monkeypatch.setattr(Path, method, refusing)
    return refusals


@pytest.mark.parametrize("method", ["replace", "read_bytes"])
def test_writers_and_readers_of_the_manifest_wait_for_each_other(pages, monkeypatch, method):
    refusals = refuse_the_manifest(monkeypatch, method, times=3)
    pages.add([{"id": "pool", "text": "The pool opens at six."}], jobs=1)
    assert pages.search("opens").total == 2
    assert len(refusals) == 3


def test_a_manifest_that_is_never_let_go_ends_in_an_error_and_loses_nothing(pages, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        refuse_the_manifest(patch, "replace", times=float("inf"))
        pages.add([{"id": "pool", "text": "The pool opens at six."}], jobs=1)
    pages.add([{"id": "pool", "text": "The pool opens at six."}], jobs=1)
    assert pages.search("opens").total == 2
