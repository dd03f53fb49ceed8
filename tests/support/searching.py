"""Small collections for search tests."""

import random

import numpy as np

from pagekin.browse.search import search
from pagekin.core.page import Page, Record
from pagekin.indexer.analysis.settings import Analysis
from pagekin.ingest.blocks import prepare_block
from pagekin.ingest.result import Added
from pagekin.ingest.storing import Ingest
from pagekin.store.store import Store

LATIN = ["apple", "apples", "applying", "pear", "run", "running", "runner", "red", "the", "of", "gdp", "2024"]
CHINESE = [
    "笔记本",
    "电脑",
    "笔记本电脑",
    "上市",
    "熊猫",
    "猫",
    "展览",
    "北京",
    "北京大学",
    "大学生",
    "的",
    "图书馆",
]
SITES = ["example.com", "news.example.com", "badexample.com", "other.org"]


def make_store(path, *blocks, analysis=None):
    """A store with a segment for each block of texts, pages or records. A text's id is itself."""
    store = Store(path)
    store.create(analysis or Analysis())
    for block in blocks:
        put(store, block)
    return store


def put(store, block):
    pages = [Page(item, text=item) if isinstance(item, str) else item for item in block]
    records = [Record(item) if isinstance(item, Page) else item for item in pages]
    Ingest(store, "add", Added()).commit(prepare_block(store.catalog.analysis, records))


def remove(store, page_id):
    """Leaves the page in its segment, marked as deleted."""
    keys = [store.catalog.pages.key_of(page_id)]
    with store.index_writer("remove") as writer:
        store.catalog.pages.remove(keys)
        writer.delete(np.array(keys))
        writer.version = store.catalog.pages.version
        writer.commit()


def ids(store, query="", **options):
    return [hit.id for hit in search(store, query, **{"limit": 1000, "fold": False} | options).hits]


def predict(store, guesses):
    """`guesses` maps an id to its labels and confidence."""
    snapshot, catalog = store.snapshot(), store.catalog
    keys = np.array([catalog.pages.key_of(page_id) for page_id in guesses])
    labels, confidences = zip(*guesses.values(), strict=True)
    versions = snapshot.column("versions")[snapshot.rows_of(keys)]
    catalog.predictions.write(None, 1, keys, versions, labels, np.arange(len(labels)), np.array(confidences))


def random_pages(count, seed=0):
    chance = random.Random(seed)

    def text(longest):
        words = chance.choices(LATIN + CHINESE, k=chance.randint(1, longest))
        return "".join(
            w + chance.choice([" ", ", "] if w in LATIN else ["", "", "", "，"]) for w in words
        ).strip()

    return [
        Page(
            f"p{n}",
            f"https://{chance.choice(SITES)}/{chance.choice(LATIN)}",
            text(3) if n % 3 else "",
            text(150 if n % 10 == 0 else 12),
            text(2) if n % 4 == 0 else "",
            date=f"2024-01-{chance.randint(1, 28):02}",
        )
        for n in range(count)
    ]


def mixed_store(path):
    """Three segments with replaced and removed pages, and the pages that are left."""
    pages, newer = random_pages(90), random_pages(8, seed=1)
    store = make_store(path, pages[:50], pages[50:], newer)
    remove(store, "p60")
    assert len(store.snapshot().segments) == 3
    left = {page.id: page for page in pages + newer if page.id != "p60"}
    return store, left
