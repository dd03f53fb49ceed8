"""Near-copies are found through the tables that span segments, whatever becomes of those."""

import random

import pytest

from pagekin import Collection
from pagekin.indexer.index import merging, stories


def text(seed):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(10_000)}" for _ in range(80))


def story_of(pages):
    snapshot = pages.store.snapshot()
    ids = pages.store.catalog.pages.ids(snapshot.keys)
    rows = snapshot.live_rows
    return dict(
        zip(map(ids.get, snapshot.keys[rows].tolist()), snapshot.column("stories", rows), strict=True)
    )


@pytest.mark.parametrize("mishap", ["none", "lost", "cut", "scrambled", "segment gone"])
def test_a_copy_joins_the_story_of_a_page_in_any_segment(tmp_path, monkeypatch, mishap):
    monkeypatch.setattr(merging, "MAX_PAGES", 3)
    monkeypatch.setattr(stories, "_TABLE_SEGMENTS", (4, 2))
    pages, kept = Collection(tmp_path / "c"), list(range(16))
    for start in range(0, 16, 2):
        pages.add([{"id": f"p{n}", "text": text(n)} for n in (start, start + 1)], jobs=1)
    tables = sorted(pages.store.index_folder.glob("*.bands"))
    assert len(pages.store.snapshot().segments) == 8 and len(tables) == 2  # of four segments, and of two
    for table in tables:
        data = table.read_bytes()
        if mishap == "lost":
            table.unlink()
        elif mishap in ("cut", "scrambled"):
            table.write_bytes(data[:-200] + (b"\xfe" * 200 if mishap == "scrambled" else b""))
    if mishap == "segment gone":
        pages.remove([f"p{kept.pop(2)}" for _ in range(2)])
    copies = [{"id": f"copy{n}", "text": f"{text(n)} and a footer"} for n in kept]
    pages.add([*copies, {"id": "other", "text": text(99)}], jobs=1)
    found = story_of(pages)
    assert len({found[name] for name in ("other", *(f"p{n}" for n in kept))}) == len(kept) + 1
    assert all(found[f"copy{n}"] == found[f"p{n}"] for n in kept)
    assert pages.check().ok
