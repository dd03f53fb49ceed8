"""Search on sogou's training half, against stock Whoosh and tantivy.

The work is the top 10 by BM25, the number of hits and each category's count, on one thread, for 200 queries:
80 single words, 50 pairs joined by AND, 30 joined by OR, and 40 phrases of two or three words. Words are
drawn from random places in the text, so common ones come up as often as they are written. Queries are parsed
beforehand, and no engine keeps results. The time is the total of the best pass.

All engines index the same words. pagekin does more with them: it also matches each word as a substring, folds
near-copies, and counts two more facets. Except with `--match all`, it also scores nearness, and adds partial
matches where few pages hold both words. The peers' indexes are kept in the temporary folder between runs,
since stock Whoosh takes minutes to build one.
"""

import lzma
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import xxhash

import pagekin.indexer.codec  # noqa: F401 (silences Whoosh)
from benchmarks.report import Row, seconds
from pagekin.browse.search import parse_query, viewing
from pagekin.corpora.inputs import read_inputs
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import has_han, words_for
from pagekin.ingest.add import add
from pagekin.store.store import Store

_MIX = {"word": 80, "and": 50, "or": 30, "phrase": 40}
_PASSES = 25
_SAMPLE = 2000  # pages that the queries are drawn from


def run(data: Path) -> Iterator[Row]:
    texts = queries(data)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store.create(Analysis())
        add(store, read_inputs([str(_source(data))]))
        yield from compare(data, store, texts)
        store.close()
        yield whole_process(Path(folder), texts[:15])


def whole_process(folder: Path, texts: list[str]) -> Row:
    """Medians, taking turns."""

    def process(*arguments: object) -> float:
        command = [sys.executable, *map(str, arguments)]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 2)

    turns = [
        (process("-m", "pagekin", "search", folder, text), process("-c", "import numpy, whoosh.index"))
        for text in texts
    ]
    ours, bare = map(statistics.median, zip(*turns, strict=True))
    work = "`pagekin search` as a process, against importing NumPy and Whoosh"
    return Row(work, f"{ours / bare:.1f}x its time ({ours:.2f} s)", "at most 3x")


def compare(data: Path, store: Store, texts: list[str]) -> Iterator[Row]:
    stock, tantivy = stock_index(data), _tantivy_index(data)
    with stock.searcher() as searcher:
        parsed = [stock_query(stock, text) for text in texts]
        whoosh_time = seconds(lambda: [stock_search(searcher, query) for query in parsed], 2)
    peer, counts = tantivy.searcher(), {"category": {"terms": {"field": "category", "size": 100}}}
    parsed = [tantivy.parse_query(text, ["words"], conjunction_by_default=True) for text in texts]
    strict, default = ([parse_query(store, text, match) for text in texts] for match in ("all", "auto"))
    with viewing(store) as view:
        # A pass takes milliseconds, so the two take turns and share whatever else the machine is doing.
        passes = [
            (
                seconds(lambda: [view.find(query, {}, "relevance", 10, True) for query in default]),
                seconds(lambda: [view.find(query, {}, "relevance", 10, True) for query in strict]),
                seconds(
                    lambda: [(peer.search(query, 10), peer.aggregate(query, counts)) for query in parsed]
                ),
            )
            for _ in range(_PASSES)
        ]
    ours, strictly, tantivy_time = map(min, zip(*passes, strict=True))

    def each(total: float) -> str:
        return f"{total / len(texts) * 1000:.3g} ms"

    yield Row(
        "Search, top 10 with category counts, against stock Whoosh",
        f"{whoosh_time / ours:.0f}x ({each(ours)} a query against {each(whoosh_time)})",
        "20x or more",
    )
    yield Row(
        "The same against tantivy",
        f"{ours / tantivy_time:.1f}x its time ({each(ours)} against {each(tantivy_time)})",
        "within 3x of its time",
    )
    yield Row("The same with `--match all`", f"{strictly / tantivy_time:.1f}x its time ({each(strictly)})")


def queries(data: Path) -> list[str]:
    """The 200 queries, in a syntax that all three engines read alike. Always the same ones."""
    words, chance = words_for(Analysis()), random.Random(0)
    pages = [words.han_terms(words.cut(fold(page["text"]))) for page in islice(_pages(data), _SAMPLE)]

    def neighbours(count: int, page: list[str]) -> list[str]:
        start = chance.randrange(len(page) + 1)
        return page[start : start + count]

    def draw(kind: str) -> str:
        while True:
            page = chance.choice(pages)
            count = chance.choice((2, 3)) if kind == "phrase" else 1 if kind == "word" else 2
            drawn = neighbours(count, page) if kind == "phrase" else chance.choices(page or [""], k=count)
            if len(drawn) == count and all(all(map(has_han, word or " ")) for word in drawn):
                text = (" OR " if kind == "or" else " ").join(drawn)
                return f'"{text}"' if kind == "phrase" else text

    return [draw(kind) for kind, count in _MIX.items() for _ in range(count)]


def stock_index(data: Path) -> Any:
    """A stock Whoosh index with the fields `id`, `category` and `words` (stored, with positions)."""
    from whoosh.index import open_dir

    return open_dir(str(_kept(data, _build_stock)))


def stock_query(index: Any, text: str) -> Any:
    from whoosh.qparser import QueryParser

    return QueryParser("words", index.schema).parse(text)


def stock_search(searcher: Any, query: Any, snippets: bool = False) -> tuple[int, dict[str, int], list[Any]]:
    """The number of hits, the category counts, and the top 10: as numbers, or as ids with snippets."""
    from whoosh.sorting import Count

    found = searcher.search(query, limit=10, groupedby="category", maptype=Count)
    counts = found.groups()
    # When it groups, Whoosh ignores the limit.
    top = [(hit["id"], hit.highlights("words", top=1)) if snippets else hit.docnum for hit in found[:10]]
    return sum(counts.values()), counts, top


def _build_stock(data: Path, folder: Path) -> None:
    from whoosh import analysis, fields, index

    schema = fields.Schema(
        id=fields.STORED,
        category=fields.ID(sortable=True),
        words=fields.TEXT(analysis.SpaceSeparatedTokenizer(), stored=True),
    )
    with index.create_in(str(folder), schema).writer(limitmb=256) as writer:
        for page_id, category, words in _analysed(data):
            writer.add_document(id=page_id, category=category, words=words)


def _tantivy_index(data: Path) -> Any:
    import tantivy

    return tantivy.Index.open(str(_kept(data, _build_tantivy)))


def _build_tantivy(data: Path, folder: Path) -> None:
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("category", fast=True, tokenizer_name="raw")
    schema.add_text_field("words", tokenizer_name="whitespace")
    writer = tantivy.Index(schema.build(), str(folder)).writer(1_000_000_000, 1)  # room for one segment
    for _, category, words in _analysed(data):
        writer.add_document(tantivy.Document(category=category, words=words))
    writer.commit()
    writer.wait_merging_threads()


def _kept(data: Path, build: Callable[[Path, Path], None]) -> Path:
    """The folder that `build` fills, made at low priority unless an earlier run left it."""
    root = Path(tempfile.gettempdir(), f"pagekin-benchmarks-{os.getuid()}")
    root.mkdir(0o700, exist_ok=True)
    if root.lstat().st_uid != os.getuid():  # opening a Whoosh index runs a pickle
        raise PermissionError(f"{root} belongs to another user. Set TMPDIR to a folder of your own.")
    folder = root / f"{build.__name__.removeprefix('_build_')}-{_words_digest(data)}"
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=root))
        try:
            with ProcessPoolExecutor(1, initializer=os.nice, initargs=(10,)) as builder:
                builder.submit(build, data, draft).result()
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


@cache
def _words_digest(data: Path) -> str:
    """Changes with the data, or with the analysis as a sample of pages shows it."""
    sample = [_source(data).stat().st_size, *islice(_analysed(data), 200)]
    return xxhash.xxh3_64_hexdigest(orjson.dumps(sample))


def _analysed(data: Path) -> Iterator[tuple[str, str, str]]:
    words = words_for(Analysis())
    for page in _pages(data):
        yield page["id"], page["labels"][0], " ".join(words.terms(page["text"]))


def _pages(data: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(_source(data)) as lines:
        yield from map(orjson.loads, lines)


def _source(data: Path) -> Path:
    return data / "labelled/sogou/train.jsonl.xz"
