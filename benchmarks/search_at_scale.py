"""`python -m benchmarks.search_at_scale DATA COLLECTION` searches a large collection beside tantivy.

The collection should hold Chinese news and have predictions. The queries and the work are those of
`search.py`. tantivy gets the collection's pages, each with the category that it is listed under. Its index
takes four minutes to build for 3 million short pages, so this command keeps it in the temporary folder.
`scale.py` runs the same on the collection that it makes.

The last row labels one page, and then undoes that.
"""

import statistics
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from benchmarks import search, tantivy_search
from benchmarks.datasets import scratch
from benchmarks.report import Row, seconds
from pagekin import Collection
from pagekin.browse.viewing import viewing
from pagekin.core.labels import UNKNOWN

_PASSES = 5


def compare(data: Path, path: Path, keep: bool = False) -> Iterator[Row]:
    texts = search.queries(data)
    with Collection(path) as collection:
        opening = seconds(partial(collection.search, texts[0]))
        everything = collection.search(limit=1)
        name = xxh3_64_hexdigest(f"{path} {everything.total}".encode())
        if keep:
            folder = search.kept(f"tantivy-large-{name}", _build_tantivy, path)
        else:
            _build_tantivy(path, folder := scratch().parent)
        peer = tantivy_search.Peer(folder)
        segments = len(collection.store.snapshot().segments), peer.searcher.num_segments
        yield Row(
            "Pages; segments, ours and tantivy's; the first search",
            f"{everything.total:,}; {segments[0]} and {segments[1]}; {opening:.2g} s",
        )
        yield from search.against_tantivy(collection, peer, texts, ("0.5x or more", "0.5x or more"), _PASSES)
        times = []
        for text in texts[:_PASSES]:
            collection.label("benchmark", pages=everything.hits[0].id)
            times.append(seconds(partial(collection.search, text)))
            collection.undo()
        yield Row("The next search after a page is labelled", f"{statistics.median(times) * 1000:.2g} ms")


def _build_tantivy(path: Path, folder: Path) -> None:
    with Collection(path) as collection, viewing(collection.store) as view:
        rows = view.index.snapshot.live_rows.tolist()
        pages = zip(view.index.scorer.pages(rows), map(view.labels.of, rows), strict=True)
        tantivy_search.build(folder, ((page.id, (*labels, UNKNOWN)[0], page.text) for page, labels in pages))


if __name__ == "__main__":
    print("| Work | Measured | Target |\n|---|---|---|")
    for row in compare(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), keep=True):
        print(f"| {' | '.join(row)} |", flush=True)
