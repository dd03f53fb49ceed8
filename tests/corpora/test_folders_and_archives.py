import bz2
import gzip
import lzma

import pytest

from pagekin.core import limits
from support.reading import labelled_texts, read, tar_of, zip_of

FILES = {
    "finance/1": b"rates",
    "sports/football/a.txt": b"goal",
    "sports/tennis/b.txt.gz": gzip.compress(b"serve"),
    "sports/.hidden/c.txt": b"unseen",
}
TREE = [("rates", "finance"), ("goal", "sports/football"), ("serve", "sports/tennis")]


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def test_folders_make_a_tree_of_labels(tmp_path):
    folder_of(tmp_path, {**FILES, "kept/catalog.sqlite": b"", "kept/x.txt": b"a collection's file"})
    assert labelled_texts(tmp_path, labels_from_folders=True) == TREE
    records, _ = read(tmp_path, labels_from_folders=True, label_depth=1)
    assert [(r.labels, r.label_group) for r in records[1:2]] == [(("sports",), "sports/football")]
    assert records[0].page.id == (tmp_path / "finance/1").as_posix()
    assert labelled_texts(tmp_path) == [("rates",), ("goal",), ("serve",)]


@pytest.mark.parametrize("wrapper", ["", "./", "corpus/"])
@pytest.mark.parametrize("pack", [zip_of, tar_of, lambda files: lzma.compress(tar_of(files))])
def test_an_archive_reads_as_the_folder_that_was_packed(tmp_path, pack, wrapper):
    packed = pack({wrapper + name: content for name, content in FILES.items()})
    assert labelled_texts(tmp_path / "packed", packed, labels_from_folders=True) == TREE


def test_a_mirror_gets_its_urls_and_its_images_are_no_failure(tmp_path):
    folder_of(tmp_path, {"新闻/a b.html": b"<p>x", "logo.png": b"\x89PNG", "show.php?id=3": b"<html>y"})
    (tmp_path / "loop").symlink_to(tmp_path)
    records, skips = read(tmp_path, base_url="https://a.test/site")
    assert [(record.page.id, record.html) for record in records] == [
        ("https://a.test/site/show.php?id=3", b"<html>y"),
        ("https://a.test/site/%E6%96%B0%E9%97%BB/a%20b.html", b"<p>x"),
    ]
    assert [skip.failed for skip in skips] == [False, False]
    assert read(tmp_path / "logo.png")[1][0].failed


def test_names_in_a_zip_from_chinese_windows(tmp_path):
    name = "体育新闻/足球比赛的结果.txt".encode("gbk")
    packed = zip_of({"x" * len(name): b"goal"}).replace(b"x" * len(name), name)
    assert labelled_texts(tmp_path / "a.zip", packed, labels_from_folders=True) == [("goal", "体育新闻")]


@pytest.mark.parametrize("length", [1024, 1100, 1538])
def test_a_cut_tar_keeps_its_whole_files(tmp_path, length):
    records, skips = read(tmp_path / "a.tar", tar_of({"a.txt": b"whole", "b.txt": b"cut short"})[:length])
    assert [record.page.text for record in records] == ["whole"]
    assert "cut short" in skips[0].reason


def test_a_damaged_header_is_not_the_end_of_a_tar(tmp_path):
    content = tar_of({"a.txt": b"whole", "b.txt": b"lost"}).replace(b"b.txt", b"c.txt")
    [record], [skip] = read(tmp_path / "a.tar", content)
    assert record.page.text == "whole" and skip.failed


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_an_oversized_page_is_refused_alone(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "PAGE_BYTES", limits.MEGABYTE)
    packed = pack({"big.html": b" " * (limits.MEGABYTE + 1), "small.txt": b"kept"})
    [record], [skip] = read(tmp_path / "packed", packed)
    assert (record.page.text, skip.place) == ("kept", f"{tmp_path}/packed/big.html")
    assert "1 MB" in skip.reason


@pytest.mark.parametrize("pack", [bz2.compress, lambda data: zip_of({"a.jsonl": data})])
def test_a_decompression_bomb_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1000)
    _, [skip] = read(tmp_path / "a.jsonl", pack(b" " * limits.MEGABYTE))
    assert "expands" in skip.reason


def test_archives_nest_up_to_a_limit(tmp_path):
    packed = zip_of({"a.txt": b"deep"})
    for _ in range(limits.ARCHIVE_DEPTH - 1):
        packed = zip_of({"a.zip": packed})
    assert labelled_texts(tmp_path / "a.zip", packed) == [("deep",)]
    assert "Unpack" in read(tmp_path / "a.zip", zip_of({"a.zip": packed}))[1][0].reason
