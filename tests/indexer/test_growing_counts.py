import numpy as np

from pagekin import Collection
from pagekin.indexer.index.counts import GrowingCounts, snapshot_counts
from support.serving import pages


def test_growing_counts_equal_those_read_afresh(tmp_path):
    collection, reader, chance = Collection(tmp_path / "c"), GrowingCounts(), np.random.default_rng(0)
    collection.add(pages(6), jobs=1)
    for step in range(40):
        if step % 10 == 5:  # a page changes its text and its row
            collection.add({"id": f"food-{step // 10}", "text": f"another text {step}"}, replace=True, jobs=1)
        snapshot = collection.store.snapshot()
        rows = chance.permutation(snapshot.live_rows)[: chance.integers(1, 17)]
        found, wanted = reader.of(snapshot, rows), snapshot_counts(snapshot, rows)
        assert np.array_equal(found.keys, wanted.keys) and np.array_equal(found.sketches, wanted.sketches)
        assert found.matrix.has_sorted_indices and not (found.matrix != wanted.matrix).nnz
