import gzip
import json
import os
import sqlite3
import subprocess
import sys

import pytest

from pagekin import Collection, PagekinError
from pagekin.ingest.remove import LabelledPagesError
from pagekin.parallel import workers
from support.topics import pagekin, pagekin_json, topic_pages, trained, write_jsonl


def tally(result):
    return result.added, result.replaced, result.unchanged, result.skipped


def test_adding_again_changes_nothing_and_keeps_corrections(tmp_path):
    collection, source = (
        Collection(tmp_path / "c"),
        write_jsonl(tmp_path / "a.jsonl", topic_pages({"a": 5, "b": 5})),
    )
    assert tally(collection.add(source)) == (10, 0, 0, 0)
    collection.label("mine", pages="p0")
    collection.rename("a", "renamed")
    before = collection.store.snapshot().generation, collection.batches()
    assert tally(collection.add(source)) == (0, 0, 10, 0)
    assert (collection.store.snapshot().generation, collection.batches()) == before
    assert collection.page("p0").labels == ("mine",)


def test_a_replaced_page_keeps_its_labels_and_loses_its_old_words(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add({"url": "http://example.com/a", "text": "old", "label": "x"})
    assert tally(collection.add({"url": "HTTP://EXAMPLE.com/a#top", "text": "new"})) == (0, 1, 0, 0)
    assert collection.search("old").total == 0
    assert collection.search("new").hits[0].labels == ("x",)


@pytest.mark.parametrize("block", [1, 4096])
def test_the_later_of_two_records_for_one_url_wins_every_time(tmp_path, monkeypatch, block):
    monkeypatch.setattr(workers, "BLOCK_PAGES", block)
    collection = Collection(tmp_path / "c")
    for _ in range(2):
        collection.add([{"url": "http://example.com/", "text": text} for text in ("old", "new")])
        assert [hit.snippet for hit in collection.search().hits] == ["new"]


def test_a_bare_id_from_another_file_needs_replace(tmp_path):
    collection = Collection(tmp_path / "c")
    first, second = (write_jsonl(tmp_path / f"{t}.jsonl", [{"id": 1, "text": t}]) for t in ("one", "two"))
    refused = collection.add([first, second])
    assert tally(refused) == (1, 0, 0, 1) and "--replace" in refused.skips[0].reason
    assert collection.page("1").text == "one"
    assert tally(collection.add(second, replace=True)) == (0, 1, 0, 0)


def test_a_bad_line_is_named_and_the_rest_is_kept(tmp_path):
    source = tmp_path / "pages.jsonl.gz"
    source.write_bytes(gzip.compress(b'{"text": "one"}\n{"text": \n{"html": "<p>three</p>"}\n'))
    done = pagekin("add", tmp_path / "c", source, "--json", status=1)
    assert "pages.jsonl.gz line 2" in done.stderr
    assert (json.loads(done.stdout)["added"], json.loads(done.stdout)["skipped"]) == (2, 1)


def test_near_copies_are_grouped_across_adds_and_none_is_dropped(tmp_path):
    collection, (story, other) = Collection(tmp_path / "c"), topic_pages({"a": 2}, words=80)
    collection.add([story, other, {"id": "same", "text": story["text"]}])
    collection.add({"id": "footer", "text": story["text"] + " all rights reserved"})
    found = collection.search()
    assert (found.total, sorted(hit.copies for hit in found.hits)) == (4, [0, 2])


def test_many_small_adds_leave_few_segments(tmp_path):
    collection = Collection(tmp_path / "c")
    for page in topic_pages({"a": 40}):
        collection.add(page)
    assert collection.info().pages == 40 and collection.info().segments <= 4


def test_analysis_settings_are_recorded(tmp_path):
    (tmp_path / "words.txt").write_bytes("拾页小报 10 n\r\n".encode("utf-8-sig"))
    Collection(tmp_path / "c", dictionary=tmp_path / "words.txt").add({"text": "拾页小报"})
    assert Collection(tmp_path / "c").store.catalog.analysis.dictionary == ("拾页小报",)
    with pytest.raises(PagekinError, match="rebuild"):
        Collection(tmp_path / "c", segmenter="jieba")


def test_a_folder_of_other_files_is_not_made_a_collection(tmp_path):
    (tmp_path / "index.html").write_text("<p>mine</p>")
    with pytest.raises(PagekinError, match="not a collection"):
        Collection(tmp_path).add({"text": "x"})
    assert os.listdir(tmp_path) == ["index.html"]


def test_a_newer_format_is_refused_untouched(tmp_path):
    with Collection(tmp_path / "c") as collection:
        collection.add({"text": "x"})
    database = sqlite3.connect(tmp_path / "c" / "catalog.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert "format 99" in pagekin("add", tmp_path / "c", "-", input="{}", status=1).stderr
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_an_export_added_anew_gives_the_same_pages(tmp_path):
    first, second = Collection(tmp_path / "a"), Collection(tmp_path / "b")
    html = "<title>標題</title><h1>大标题</h1><p>正文内容。</p>"
    first.add(
        [{"url": "http://example.com/", "html": html, "labels": ["甲", "乙/丙"], "n": [1]}, {"text": "=1+1"}]
    )
    first.export(tmp_path / "a.jsonl")
    second.add(tmp_path / "a.jsonl")
    second.export(tmp_path / "b.jsonl")
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "b.jsonl").read_bytes()
    assert second.page("http://example.com/").meta == {"n": [1]}
    first.export(tmp_path / "plain.csv")
    first.export(tmp_path / "full.csv", text=True)
    assert "1+1" not in (tmp_path / "plain.csv").read_text("utf-8")
    assert "'=1+1" in (tmp_path / "full.csv").read_text("utf-8")


def test_remove_previews_and_guards_labels(tmp_path):
    collection = Collection(tmp_path / "c")
    collection.add([{"url": f"http://{s}.example/{n}", "text": f"w{n}"} for s in "ab" for n in range(2)])
    collection.label("x", pages="http://a.example/0")
    assert collection.remove(sites="a.example", dry_run=True).labelled == 1
    with pytest.raises(LabelledPagesError):
        collection.remove(sites="a.example")
    assert "--yes" in pagekin("remove", tmp_path / "c", "--query", "w0", status=1, input="").stderr
    assert collection.info().pages == 4
    assert pagekin_json("remove", tmp_path / "c", "--query", "w0", "--yes")[0]["removed"] == 2
    assert collection.search().total == 2


def test_a_script_with_no_main_guard_uses_workers_and_ends(tmp_path):
    script = tmp_path / "crawler.py"
    script.write_text(
        "import multiprocessing, pagekin\nmultiprocessing.set_start_method('spawn')\n"
        "print(pagekin.Collection('c').add(({'text': f'w{n}'} for n in range(9000)), jobs=2).added)"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout == "9000\n", done.stderr


def test_blocks_that_are_stored_together_give_what_single_blocks_give(tmp_path, monkeypatch):
    """Later records repeat, replace and amend earlier ones, within a group of blocks and across groups."""
    records = [
        {"url": f"http://e.com/{n % 23}", "title": f"t{n % 29}", "label": "ab"[n % 2]} for n in range(70)
    ]
    records[5:9] = [{"url": f"http://e.com/{n}", "text": f"body{n}"} for n in (1, 20, 20, 22)]
    records[12:14] = [{"html": b"%PDF-1.4\0\0\0"}] * 2
    monkeypatch.setattr(workers, "BLOCK_PAGES", 2)
    states, commits = [], []
    for share in (1000, 2):
        monkeypatch.setattr("pagekin.ingest.add._GROUP_SHARE", share)
        pages = Collection(tmp_path / str(share))
        result, hits = pages.add(records, jobs=1), pages.search("body20 OR t3 OR t11", limit=50).hits
        states.append((tally(result), sorted((hit.id, hit.title, hit.labels) for hit in hits)))
        commits.append(pages.store.snapshot().generation)
        assert pages.check().ok and hits
    assert states[0] == states[1] and commits[1] < commits[0] / 2


def test_a_row_clashes_with_one_of_any_earlier_block(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "BLOCK_PAGES", 3)
    rows = [{"id": n, "text": f"text {n}", "label": "a"} for n in range(20)]
    changes = [{"text": "other"}, {"label": "b"}, {}]
    source = write_jsonl(tmp_path / "a.jsonl", rows + [row | changes[row["id"] % 3] for row in rows])
    result = Collection(tmp_path / "c").add(source, jobs=1)
    assert tally(result) == (20, 0, 6, 14)
    assert ["other labels" in skip.reason for skip in result.skips] == [False, True] * 7


def test_only_a_change_to_a_labelled_page_makes_the_predictor_anew(tmp_path):
    from pagekin.models.predicting import load_predictor

    pages = trained(tmp_path / "c", topic_pages({"a": 5, "b": 5}))
    before = load_predictor(pages.store)
    for text in ("a new page", "its second text"):
        pages.add({"id": "new", "text": text})
        assert load_predictor(pages.store) is before and pages.page("new").confidence is not None
    pages.add({"id": "p0", "text": "another text for a labelled page"}, replace=True)
    assert load_predictor(pages.store) is not before


def test_a_url_is_found_by_any_spelling_and_an_unknown_one_reads_no_others(tmp_path):
    pages = Collection(tmp_path / "c")
    pages.add([{"id": n, "url": f"https://www.e.com/新闻/{n}/", "text": "x"} for n in range(300)], jobs=1)
    pages.add({"id": 7, "url": "https://e.com/moved", "text": "x"}, replace=True)
    catalog, steps = pages.store.catalog, []
    catalog.db.connection.set_progress_handler(lambda: steps.append(1), 1)
    found = catalog.pages.find(
        ["e.com/新闻/5", "http://E.com/%E6%96%B0%E9%97%BB/6#top", "e.com/新闻/7", "nothing"]
    )
    assert list(found.values()) == [[6], [7]] and len(steps) < 300
    assert pages.page("www.e.com/moved/").id == "7"
