"""Pages a second from raw text, on one thread: a model that an encoder taught, against the encoder itself.

Both are loaded and warm. The encoder reads only each page's first 128 tokens, and its time leaves out the
classifier that would follow. pagekin reads the whole page. It is trained on 10 labels a class, then 11.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import datasets
from benchmarks.drawing import draw, first_labels, give_labels, unlabelled
from benchmarks.encoder import ENCODER, texts_of
from benchmarks.few_labels import PAGES
from benchmarks.report import Row, seconds
from pagekin.models.encoder import named_encoder

OUR_PAGES, ITS_PAGES = 5000, 256


def run(data: Path) -> Iterator[Row]:
    pages, test = datasets.pages(data, "sogou", "train")[:PAGES], datasets.pages(data, "sogou", "test")
    collection, rows = unlabelled(pages), draw(first_labels(pages), 11, 0)
    give_labels(collection, [pages[row] for row in rows if row not in rows[::11]])
    first = seconds(lambda: collection.train(encoder=ENCODER))
    give_labels(collection, [pages[row] for row in rows[::11]])
    again = seconds(collection.train)
    yield Row(
        "sogou, `train --encoder`; again after 10 more labels", f"{first:.0f} s; {again:.1f} s", "seconds"
    )

    encode, texts = named_encoder(ENCODER).encode, texts_of(unlabelled(test[:ITS_PAGES]), test[:ITS_PAGES])
    ours = OUR_PAGES / seconds(lambda: collection.classify(test[:OUR_PAGES], jobs=1), 2)
    theirs = ITS_PAGES / seconds(lambda: encode(texts), 2)
    yield Row(
        "sogou, pages a second", f"{ours / theirs:.0f}x the encoder ({ours:,.0f} against {theirs:.0f})", "30x"
    )
