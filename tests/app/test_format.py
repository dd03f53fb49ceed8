"""A collection of each format opens whole. Never remake the files of a released one."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from dataclasses import astuple

import pytest

from pagekin import Collection, PagekinError
from pagekin.indexer.catalog.database import FORMAT
from support.operating import read_only, record
from support.sites import serve, tree  # noqa: F401
from support.stored_collection import DATA, SITE, state
from support.topics import pagekin_json


def unpacked(name, tmp_path):
    shutil.unpack_archive(DATA / f"{name}.zip", tmp_path / "c")
    return tmp_path / "c"


@pytest.fixture
def in_use(tmp_path):
    """Its answers.json has what the release that wrote it answered."""
    return unpacked("format-1-in-use", tmp_path)


def format_of(folder):
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def answers(collection):
    return [[list(a.labels), a.confidence] for a in collection.classify([record(n) for n in range(200, 212)])]


def assert_whole(folder):
    before = json.loads((folder / "answers.json").read_text())
    with Collection(folder) as collection:
        pages = [collection.page(hit.id) for hit in collection.search(limit=1000, fold=False).hits]
        # Letter case no longer makes a category of its own.
        before["pages"]["p51"][0] = ["sport/tennis"]
        assert {p.id: [list(p.labels), list(p.predicted), p.confidence] for p in pages} == before["pages"]
        assert answers(collection) == before["answers"]
        assert [list(astuple(batch)) for batch in collection.batches(100)] == before["batches"]
        assert [[run.run, run.model, run.pages, run.state] for run in collection.runs()] == before["runs"]
        assert collection.check().ok
    return before


def test_this_format_has_a_stored_collection():
    assert (DATA / f"format-{FORMAT}.zip").exists()


def test_format_2_opens_whole(tmp_path):
    with Collection(unpacked("format-2", tmp_path)) as collection:
        assert state(collection) == json.loads((collection.path / "answers.json").read_text())
        assert collection.check().ok
        assert collection.add({"url": "http://site0.example/540", "text": "arrives later"}).added == 1
        assert collection.page("http://site0.example/540").labels == ("space",)


def test_format_1_opens_whole(tmp_path):
    collection = Collection(unpacked("format-1", tmp_path))
    info = collection.info()
    assert (info.pages, info.predicted, info.categories) == (5, 1, {"体育/足球": 2, "美食": 2})
    assert collection.page("http://example.com/1").meta == {"section": "厨房"}
    assert collection.page("5").predicted == ("美食",)
    assert [hit.id for hit in collection.search('"头球破门"').hits] == ["3"]
    assert collection.classify({"text": "the striker scores"})[0].labels == ("体育/足球",)
    assert collection.undo().note == "rename 足球 to 体育/足球"
    assert collection.add({"text": "拾页小报"}).added == 1
    assert collection.check().pages == 6


def test_format_1_keeps_its_history_runs_and_models(in_use, caplog):
    before, collection = assert_whole(in_use), Collection(in_use)
    assert format_of(in_use) == FORMAT and "Upgrading" in caplog.text
    info = collection.info()
    assert (
        info.audit.drawn == 5
        and info.categories["unknown"] == 1
        and any("--rename" in note for note in info.notes)
    )
    assert len(list((in_use / "models").iterdir())) == 2
    collection.rollback(1)
    assert answers(collection) == before["answers_of_model_1"]
    assert collection.name_group(1, "grouped").batch == 12
    for batch in (12, 9, 8, 4):
        collection.undo(batch)
    assert [collection.page(page).labels for page in ("p0", "p1")] == [("food",), ("money",)]
    assert collection.search(sites="site.test:8003").total == 5
    assert collection.search(sites="site.test:8004").total == 0


def test_format_1_resumes_its_crawl(in_use, serve, monkeypatch):  # noqa: F811
    site = serve({SITE + path: html for path, html in tree(12).items()})
    monkeypatch.setenv("http_proxy", site.url)
    collection = Collection(in_use)
    assert collection.crawl(allow_private=True).added == 6 and f"{SITE}/3" not in site.paths
    collection.crawl(allow_private=True, refresh=True)
    assert collection.page(f"{SITE}/2").labels == ("food",)  # it was retired, and has come back


def test_a_read_only_format_1_searches_and_classifies(in_use):
    prefix = read_only(in_use)
    (found,) = pagekin_json("search", in_use, "--site", "site.test:8003", prefix=prefix)
    (answer,) = pagekin_json("classify", in_use, "--text", record(201)["text"], prefix=prefix)
    assert (found["total"], answer["labels"]) == (5, ["finance"])
    pagekin_json("label", in_use, "x", "--page", "p1", prefix=prefix, status=1)
    assert (in_use / "catalog.sqlite").read_bytes()[60:64] == bytes([0, 0, 0, 1])


def test_format_1_opened_read_only_is_left_as_it_is(in_use):
    before = {path: path.read_bytes() for path in in_use.rglob("*") if path.is_file()}
    with Collection(in_use, read_only=True) as collection:
        assert collection.classify({"text": record(201)["text"]})[0].labels == ("finance",)
    assert {path: path.read_bytes() for path in in_use.rglob("*") if path.is_file()} == before


KILLED_AT = """
import os, signal, sys
from pagekin import Collection
from pagekin.indexer.catalog.database import Database
execute = Database.execute
def dying(self, sql, *values):
    if sql.startswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(self, sql, *values)
Database.execute = dying
Collection(sys.argv[1]).info()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_migration_leaves_format_1(in_use):
    for moment in ("DROP TABLE old_label_history", "UPDATE models SET file", "PRAGMA user_version ="):
        done = subprocess.run([sys.executable, "-c", KILLED_AT, in_use, moment], capture_output=True)
        assert (done.returncode, format_of(in_use)) == (-signal.SIGKILL, 1)
    assert_whole(in_use)


@pytest.mark.parametrize("most_bytes", [40_000, 300_000])
def test_a_migration_on_a_full_disk_leaves_format_1(in_use, most_bytes):
    resource = pytest.importorskip("resource")
    models, limits = set((in_use / "models").iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        with pytest.raises((PagekinError, OSError)):
            Collection(in_use).info()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert format_of(in_use) == 1 and set((in_use / "models").iterdir()) == models
    assert_whole(in_use)


@pytest.mark.parametrize("name", ["format-1-in-use", "format-2"])
def test_an_opened_catalog_has_the_tables_of_a_new_one(name, tmp_path):
    def tables(collection):
        return set(collection.store.catalog.db.execute("SELECT type, name, sql FROM sqlite_schema"))

    new = Collection(tmp_path / "new")
    new.add([])
    assert tables(Collection(unpacked(name, tmp_path))) == tables(new)


def test_the_meta_of_format_1_can_be_counted(tmp_path):
    with Collection(unpacked("format-1", tmp_path)) as collection:
        found = collection.search(facets="section", limit=1000, fold=False)
        sections = [collection.page(hit.id).meta.get("section") for hit in found.hits]
        assert found.facets["section"] == Counter(str(name) for name in sections if name is not None) != {}
