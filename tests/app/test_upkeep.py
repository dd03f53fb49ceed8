# ruff: noqa: F401, F811
"""check, rebuild, backup and the locks."""

import shutil
import threading

import orjson
import pytest

from pagekin import Collection
from pagekin.core.errors import BusyError, DamagedError, NotFoundError, UsageError
from pagekin.indexer.index.writer import IndexWriter
from pagekin.store import locks
from support.operating import command, predictions, record, small_blocks, trained


def flip(path):
    data = bytearray(path.read_bytes())
    middle = len(data) // 2
    data[middle : middle + 64] = bytes(byte ^ 1 for byte in data[middle : middle + 64])
    path.write_bytes(data)


def segment(index):
    return next(index.glob("*.segment"))


def drop_a_segment(index):
    manifest = orjson.loads((index / "manifest.json").read_bytes())
    manifest["segments"].pop()
    (index / "manifest.json").write_bytes(orjson.dumps(manifest))


LOSSES = {
    "segment emptied": lambda index: segment(index).write_bytes(b""),
    "segment deleted": lambda index: segment(index).unlink(),
    "manifest emptied": lambda index: (index / "manifest.json").write_bytes(b""),
    "manifest deleted": lambda index: (index / "manifest.json").unlink(),
    "folder deleted": shutil.rmtree,
}
SILENT = {"bits flipped": lambda index: flip(segment(index)), "segment unlisted": drop_a_segment}


@pytest.mark.parametrize("damage", [*LOSSES, *SILENT])
def test_a_damaged_index_is_found_and_rebuilt(trained, damage):
    trained.reclassify()
    before = trained.search("wb", limit=400, fold=False)
    assert trained.check().ok
    trained.close()
    (LOSSES | SILENT)[damage](trained.store.index_folder)
    if damage in LOSSES:
        with pytest.raises(DamagedError, match="rebuild"):
            trained.search("wb")
    (fault,) = trained.check().faults
    assert "pagekin rebuild" in fault
    rebuilt = trained.rebuild()
    assert (rebuilt.pages, rebuilt.retrain) == (380, False) and trained.check().ok
    after = trained.search("wb", limit=400, fold=False)
    assert after.facets == before.facets and {h.id for h in after.hits} == {h.id for h in before.hits}


def test_a_damaged_model_is_found_and_trained_again(trained):
    flip(next(trained.store.models_folder.iterdir()))
    done = command("check", trained.store.path, "--json")
    assert done.returncode == 1 and "pagekin train" in orjson.loads(done.stdout)["faults"][0]
    trained.train("knn")
    assert trained.check().ok


@pytest.mark.parametrize(
    ("sql", "remedy"),
    [
        ("UPDATE contents SET data = substr(data, 1, 30) WHERE page = 100", "'p99' is damaged. Remove it"),
        ("DELETE FROM contents WHERE page = 100", "'p99' is damaged. Remove it"),
        ("UPDATE pages SET url = 'http://other.example/' WHERE key = 100", "'p99' is damaged. Remove it"),
        ("UPDATE predictions SET data = substr(data, 2)", "backup"),
        ("DELETE FROM label_sets WHERE key = 1", "backup"),
        ("DELETE FROM categories WHERE key = 1", "backup"),
    ],
)
def test_damage_in_the_catalog_is_found(trained, sql, remedy):
    trained.reclassify()
    trained.store.catalog.db.execute(sql)
    (fault,) = trained.check().faults
    assert remedy in fault
    if "Remove" in remedy:
        trained.remove("p99")
        assert trained.add([record(99)]).added == 1 and trained.check().ok


def test_a_damaged_page_can_be_removed_when_the_index_is_lost_too(trained):
    trained.store.catalog.db.execute("UPDATE contents SET data = x'00' WHERE page = 100")
    shutil.rmtree(trained.store.index_folder)
    with pytest.raises(DamagedError, match="'p99'"):
        trained.rebuild()
    with pytest.raises(DamagedError, match=r"were removed.*rebuild"):
        trained.remove("p99")
    assert trained.rebuild().pages == 379 and trained.check().ok


def test_a_failed_rebuild_gives_its_disk_space_back(trained, small_blocks):
    before = set(trained.store.index_folder.iterdir())
    trained.progress = lambda done, total: 1 / (done < 100)
    with pytest.raises(ZeroDivisionError):
        trained.rebuild(jobs=1)
    assert set(trained.store.index_folder.iterdir()) == before


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_catalog_cut_short_gives_a_plain_error(trained, kept):
    trained.close()
    path = trained.store.catalog.db.path
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    done = command("check", trained.store.path)
    assert done.returncode == 1 and "backup" in done.stderr


def test_rebuild_takes_new_settings_and_searchers_keep_the_old_index_meanwhile(trained, small_blocks):
    trained.add([{"id": "new", "text": "量子鸭脖很好吃"}])
    seen = set()
    with Collection(trained.store.path) as reader:
        trained.progress = lambda *_: seen.add(
            (reader.search("wb").total, reader.info().analysis["stop_words"])
        )
        rebuilt = trained.rebuild(dictionary=["量子鸭脖"], stop_words=["wc"], jobs=1)
        assert seen == {(reader.search("wb").total, 0)}
        assert any("量子鸭脖" in s.counted.lexicon.terms() for s in reader.store.snapshot().segments)
    assert rebuilt.retrain and trained.check().ok and trained.check().notes == rebuilt.notes
    with pytest.raises(NotFoundError, match="train"):
        trained.reclassify()
    trained.train("knn")
    assert not trained.rebuild(jobs=1).retrain and trained.info().analysis["dictionary_words"] == 1


def test_a_rebuild_that_dies_between_its_two_commits_is_finished_by_the_next_reader(trained, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(IndexWriter, "commit", lambda _: 1 / 0)
        trained.rebuild(stop_words=["wc"])
    with Collection(trained.store.path, stop_words=["wc"]) as reader:
        assert reader.store.snapshot().analysis == reader.store.catalog.analysis.digest and reader.check().ok


def test_a_new_dictionary_version_calls_for_a_rebuild_then_training(trained):
    db = trained.store.catalog.db
    db.set("libraries", db.get("libraries") | {"rjieba": "0.0.1"})
    assert "pagekin rebuild" in trained.check().notes[0]
    assert trained.rebuild().retrain and trained.rebuild().retrain
    trained.train("knn")
    assert trained.check().notes == []


def test_the_same_url_twice_in_one_input_is_one_page(tmp_path):
    pages = Collection(tmp_path)
    pages.add([{"url": "http://a.example/", "text": text} for text in ("old", "new")])
    assert (pages.search("old").total, pages.search("new").total) == (0, 1)
    assert pages.page("http://a.example/").text == "new" and pages.check().ok


def test_a_held_index_is_named_and_stops_only_writers_of_pages(trained, monkeypatch):
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.1)
    with trained.store.index_lock("crawl"):
        with pytest.raises(BusyError, match=r"`crawl` \(process \d+"):
            trained.add([record(1000)])
        assert trained.label("food", pages="p100").labelled == 1 and trained.search("wb").total
        assert trained.reclassify().pages == 299 and trained.check().ok
    assert trained.add([record(1000)]).added == 1


def test_backups_checks_and_adds_beside_a_busy_writer(trained, tmp_path):
    trained.reclassify()
    stop, written = threading.Event(), []

    def write():
        with Collection(trained.store.path) as own:
            while not stop.is_set():
                own.add([record(1000 + len(written), labelled=True)])
                written.append(own.remove(f"p{len(written) % 80}", labelled=True))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for n in range(4):
            assert trained.add([record(500 + n)]).added == 1 and trained.check().ok
            done = trained.backup(tmp_path / f"copy {n}")
            with Collection(done.folder) as copy:
                assert copy.check().ok and copy.info().pages == done.pages
                assert predictions(copy) == predictions(trained) and copy.page(f"p{500 + n}")
                assert copy.store.catalog.db.value("PRAGMA journal_mode") == "wal"
    finally:
        stop.set()
        writer.join()
    assert written


def test_a_backup_overwrites_nothing(trained, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("mine")
    trained.backup(tmp_path / "copy")
    for folder in (tmp_path / "site", tmp_path / "copy", trained.store.path, trained.store.path / "copy"):
        with pytest.raises(UsageError):
            trained.backup(folder)


def test_a_backup_does_not_pass_damage_on_as_sound(trained, tmp_path):
    flip(segment(trained.store.index_folder))
    flip(next(trained.store.models_folder.iterdir()))
    with pytest.raises(DamagedError, match="rebuild"):
        trained.backup(tmp_path / "copy")
    trained.rebuild()
    assert "left out" in trained.backup(tmp_path / "copy").notes[0]
