"""Search on sogou's training half, against stock Whoosh and tantivy.

There are 200 queries: 80 single words, 50 pairs joined by AND, 30 joined by OR, and 40 phrases of two or
three words. Words are drawn from random places in the text, so common ones come up as often as they are
written. Each engine has one thread and keeps no results. The time is the total of the best pass, so it is
that of a process that has been searching for a while and has compiled its loops.

- "Top 10 with counts" is the ten best pages by BM25, the number of hits and each category's count, for
  queries that are parsed beforehand.
- "`search`" starts from the query's text, and also reads the ten pages and marks a place in each.
  `tantivy_search.py` says how tantivy does it.

All engines index the same words. pagekin does more with them: it also matches each word as a substring, folds
near-copies, counts two more facets, and checks whether the collection has changed. Except with `--match all`,
it also scores nearness, and adds partial matches where few pages hold both words. The peers' indexes are kept
in the temporary folder between runs, since stock Whoosh takes minutes to build one.
"""

import lzma
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import xxhash

import pagekin.indexer.codec  # noqa: F401 (silences Whoosh)
from benchmarks import tantivy_search
from benchmarks.report import Row, seconds
from benchmarks.tantivy_search import Peer
from pagekin import Collection
from pagekin.browse.search import parse_query
from pagekin.browse.viewing import viewing
from pagekin.indexer.analysis.folding import fold
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import has_han, words_for

_MIX = {"word": 80, "and": 50, "or": 30, "phrase": 40}
_PASSES = 25
_SAMPLE = 2000  # pages that the queries are drawn from


def run(data: Path) -> Iterator[Row]:
    texts = queries(data)
    with tempfile.TemporaryDirectory() as folder, Collection(folder) as collection:
        collection.add(_source(data))
        yield whole_process(Path(folder), texts[::14])
        yield from first_searches(collection, texts)
        yield from against_tantivy(collection, tantivy_index(data), texts, ("1.0x or more", "0.5x or more"))
        yield against_whoosh(data, collection, texts)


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


def first_searches(collection: Collection, texts: list[str]) -> Iterator[Row]:
    """Python runs the loops until compiling them pays. Call it before any other search of the process."""
    collection.search(texts[0])  # loads the dictionary
    times = [seconds(partial(collection.search, text)) for text in texts]
    switch = times.index(max(times))
    yield Row(
        "A process's first searches, and the one that then loads Numba",
        f"{switch} searches with a median of {statistics.median(times[: switch or 1]) * 1000:.2g} ms; "
        f"{times[switch]:.2g} s",
    )


def against_tantivy(
    collection: Collection, peer: Peer, texts: list[str], targets: tuple[str, str], passes: int = _PASSES
) -> Iterator[Row]:
    strict, default = ([parse_query(collection.store, text, m) for text in texts] for m in ("all", "auto"))
    parsed = [peer.parse(text)[0] for text in texts]
    with viewing(collection.store) as view:
        work = [
            lambda: [view.find(query, {}, "relevance", 10, True) for query in default],
            lambda: [view.find(query, {}, "relevance", 10, True) for query in strict],
            lambda: [peer.top_ten(query) for query in parsed],
        ]
        top, strictly, their_top = _taking_turns(work, passes)
    work = [
        lambda: [collection.search(text) for text in texts],
        lambda: [peer.search(text) for text in texts],
        lambda: [peer.search_with_snippets(text) for text in texts],
    ]
    whole, marked, with_snippets = _taking_turns(work, passes)

    def speed(ours: float, theirs: float) -> str:
        return f"{theirs / ours:.2f}x its speed ({_each(ours, texts)} a query against {_each(theirs, texts)})"

    yield Row("Top 10 with counts, against tantivy", speed(top, their_top), targets[0])
    yield Row("The same with `--match all`", speed(strictly, their_top))
    yield Row(
        "`search`, against tantivy with the first place of a word marked", speed(whole, marked), targets[1]
    )
    yield Row("`search`, against tantivy with its own snippets", speed(whole, with_snippets))
    ours = statistics.fmean(collection.search(text, limit=0).total for text in texts)
    theirs = statistics.fmean(peer.searcher.search(query, 1).count for query in parsed)
    yield Row("The pages that a query finds, on average", f"{ours:,.0f} against tantivy's {theirs:,.0f}")


def against_whoosh(data: Path, collection: Collection, texts: list[str]) -> Row:
    stock, own = stock_index(data), [parse_query(collection.store, text) for text in texts]
    with stock.searcher() as searcher:
        parsed = [stock_query(stock, text) for text in texts]
        theirs = seconds(lambda: [stock_search(searcher, query) for query in parsed], 2)
    with viewing(collection.store) as view:
        ours = seconds(lambda: [view.find(query, {}, "relevance", 10, True) for query in own], _PASSES)
    return Row(
        "Top 10 with counts, against stock Whoosh",
        f"{theirs / ours:.0f}x its speed ({_each(ours, texts)} a query against {_each(theirs, texts)})",
        "20x or more",
    )


def _taking_turns(work: Sequence[Callable[[], object]], passes: int) -> list[float]:
    """Each one's best time. A pass is short, so by turns they share whatever else the machine is doing."""
    return list(map(min, zip(*([seconds(own) for own in work] for _ in range(passes)), strict=True)))


def _each(total: float, texts: list[str]) -> str:
    return f"{total / len(texts) * 1000:.3g} ms"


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

    return open_dir(str(kept(f"stock-{_words_digest(data)}", _build_stock, data)))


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


def tantivy_index(data: Path) -> Peer:
    return Peer(kept(f"tantivy-with-text-{_words_digest(data)}", _build_tantivy, data))


def _build_tantivy(data: Path, folder: Path) -> None:
    tantivy_search.build(folder, ((page["id"], page["labels"][0], page["text"]) for page in _pages(data)))


def kept(name: str, build: Callable[[Path, Path], None], source: Path) -> Path:
    """The folder that `build` fills from the source, at low priority, unless an earlier run left it."""
    root = Path(tempfile.gettempdir(), f"pagekin-benchmarks-{os.getuid()}")
    root.mkdir(0o700, exist_ok=True)
    if root.lstat().st_uid != os.getuid():  # opening a Whoosh index runs a pickle
        raise PermissionError(f"{root} belongs to another user. Set TMPDIR to a folder of your own.")
    folder = root / name
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=root))
        try:
            with ProcessPoolExecutor(1, initializer=os.nice, initargs=(10,)) as builder:
                builder.submit(build, source, draft).result()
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
