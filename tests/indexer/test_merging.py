"""What merging owes to a collection: room given back, and damage never passed on as sound."""

import numpy as np
import pytest

from pagekin import Collection
from pagekin.core.errors import DamagedError
from pagekin.core.page import Page
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.index.building import build_segment
from pagekin.indexer.index.merging import merge_segments
from pagekin.indexer.index.segment import Segment
from support.operating import record


def test_a_segment_of_mostly_removed_pages_is_rewritten_without_them(tmp_path):
    with Collection(tmp_path / "c") as pages:
        pages.add([record(n) for n in range(100)], jobs=1)
        pages.remove([f"p{n}" for n in range(70)])
        pages.add([record(100)], jobs=1)
        assert sum(map(len, pages.store.snapshot().segments)) == pages.search("").total == 31


def test_a_damaged_segment_is_not_merged_under_a_new_checksum(tmp_path):
    sound, path = build_segment([Page(text="the library opens at nine")], Analysis()), tmp_path / "a.segment"
    sound.save(path)
    path.write_bytes(path.read_bytes().replace(b"nine\n", b"five\n"))
    with pytest.raises(DamagedError, match="rebuild"):
        merge_segments([Segment.open(path), sound], [np.ones(1, bool)] * 2)


def test_each_key_has_the_row_of_its_live_page_in_any_segment(tmp_path):
    with Collection(tmp_path / "c") as pages:
        pages.add([record(n) for n in (*range(60), 3)], replace=True, jobs=1)
        pages.add([record(n) | {"text": text} for n in (5, 70, 40) for text in "ab"], replace=True, jobs=1)
        pages.remove(["p9"])
        snapshot = pages.store.snapshot()
    rows = {snapshot.keys[row]: row for row in snapshot.live_rows}
    keys = np.random.default_rng(0).integers(0, 66, 400)
    assert len(snapshot.segments) == 2 and len(rows) == 60
    assert snapshot.rows_of(keys).tolist() == [rows.get(key, -1) for key in keys]
