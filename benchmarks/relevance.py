"""How well and how fast search answers questions, beside tantivy's BM25.

The measure is nDCG@10 with default settings, over all queries and then over the odd ones, which no constant
was tuned on. tantivy gets the same words, title and text in one field, joined by OR.

The time is that of the top 10 with category counts, on one thread, for queries that are already parsed.
pagekin's includes choosing between full and partial matches, and looking for typos.

`python -m benchmarks.relevance FOLDER` measures anchor text on PostgreSQL's HTML manual. The queries are the
entries of its back-of-book index, whose own page is left out of the collection.
"""

import lzma
import math
import random
import statistics
import string
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import orjson
import tantivy
from lxml import html

from benchmarks import datasets
from benchmarks.report import Row, seconds
from pagekin import Collection
from pagekin.browse.search import parse_query
from pagekin.browse.viewing import viewing
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.analysis.words import words_for
from pagekin.indexer.search import anchors

_COUNTS = {"category": {"terms": {"field": "category", "size": 100}}}
_PASSES = 5
_NONSENSE = 200

Judged = dict[str, Any]  # "query", and the grade of each "relevant" page


def run(data: Path) -> Iterator[Row]:
    for name, target in (("cranfield", "0.39"), ("cmrc", "0.985")):
        pages, queries = _read(data, name, "pages"), _read(data, name, "queries")
        collection = Collection(datasets.scratch())
        collection.add(pages)
        yield from quality(name, collection, Peer(pages), queries, target)
        if name == "cranfield":
            yield typos(collection, queries)
        yield nonsense(name, collection)
    pages += datasets.pages(data, "sogou", "train")
    collection = Collection(datasets.scratch())
    collection.add(pages)
    peer = Peer(pages)
    yield from quality("cmrc among sogou's training half", collection, peer, queries, "no lower than tantivy")
    yield nonsense("that collection", collection)
    yield speed(collection, peer, [judged["query"] for judged in queries[1::4]])


def quality(
    name: str, collection: Collection, peer: "Peer", queries: Sequence[Judged], target: str
) -> Iterator[Row]:
    results = [collection.search(judged["query"], snippets=False) for judged in queries]
    ours = [
        ndcg([hit.id for hit in found.hits], judged) for found, judged in zip(results, queries, strict=True)
    ]
    theirs = [ndcg(peer.top(judged["query"]), judged) for judged in queries]
    mean = statistics.fmean
    yield Row(
        f"nDCG@10 on {name}: all queries (the odd ones)",
        f"{mean(ours):.3f} ({mean(ours[1::2]):.3f}) "
        f"against tantivy's {mean(theirs):.3f} ({mean(theirs[1::2]):.3f})",
        target,
    )
    total = statistics.median(found.total for found in results if found.relaxed)
    yield Row(
        "Its empty answers; its queries corrected; the median `total` of a relaxed query",
        f"{sum(not found.total for found in results)}; "
        f"{mean(bool(found.corrected) for found in results):.1%}; "
        f"{total:.0f}, or {total / collection.search(limit=0).total:.1%} of the pages",
        "none; ; under 10%",
    )


def typos(collection: Collection, queries: Sequence[Judged]) -> Row:
    def score(texts: list[str]) -> float:
        found = (collection.search(text, snippets=False).hits for text in texts)
        return statistics.fmean(
            ndcg([hit.id for hit in hits], j) for hits, j in zip(found, queries, strict=True)
        )

    chance, clean = random.Random(0), [judged["query"] for judged in queries]
    share = score([with_typo(text, chance) for text in clean]) / score(clean)
    return Row("The same with a typo in each query's longest word", f"{share:.1%} of the clean score", "97%")


def with_typo(query: str, chance: random.Random) -> str:
    """A letter dropped, added, replaced, or swapped with the next."""
    word = max("".join(c if c.isalpha() else " " for c in query).split(), key=len)
    n, letter = chance.randrange(len(word) - 1), chance.choice(string.ascii_lowercase)
    middle = chance.choice(
        [word[n + 1], letter + word[n : n + 2], letter + word[n + 1], word[n + 1] + word[n]]
    )
    return query.replace(word, word[:n] + middle + word[n + 2 :], 1)


def nonsense(name: str, collection: Collection) -> Row:
    """Half are two words of eight random letters, and half are six random Han characters."""
    chance, han = random.Random(0), [chr(code) for code in range(0x4E00, 0x9FA6)]
    texts = [
        "".join(chance.choices(han, k=6))
        if n % 2
        else " ".join("".join(chance.choices(string.ascii_lowercase, k=8)) for _ in "ab")
        for n in range(_NONSENSE)
    ]
    answered = sum(collection.search(text, limit=0).total > 0 for text in texts)
    return Row(f"Nonsense queries that find something in {name}", f"{answered} of {_NONSENSE}", "none")


def speed(collection: Collection, peer: "Peer", texts: Sequence[str]) -> Row:
    own, theirs = (
        [parse_query(collection.store, text) for text in texts],
        [peer.parse(text) for text in texts],
    )
    searcher = peer.searcher
    with viewing(collection.store) as view:
        passes = [
            (
                seconds(lambda: [view.find(query, {}, "relevance", 10, True) for query in own]),
                seconds(lambda: [(searcher.search(q, 10), searcher.aggregate(q, _COUNTS)) for q in theirs]),
            )
            for _ in range(_PASSES)
        ]
    ours, tantivy_time = (min(times) / len(texts) * 1000 for times in zip(*passes, strict=True))
    return Row(
        "A question on that collection, top 10 with counts, against tantivy",
        f"{ours / tantivy_time:.1f}x its time ({ours:.3g} ms against {tantivy_time:.3g} ms)",
        "within 2x of its time",
    )


def manual(folder: Path) -> Row:
    book_index = folder / "bookindex.html"
    site, files = "http://localhost/", sorted(set(folder.glob("*.html")) - {book_index})
    collection = Collection(datasets.scratch())
    collection.add([{"url": site + file.name, "html": file.read_text("utf-8")} for file in files])
    queries = []
    for entry in html.parse(book_index).iter("dt"):
        above = [group.getprevious() for group in entry.iterancestors("dd")]
        targets = {
            site + link.get("href").partition("#")[0]: 1 for link in entry.findall("a[@class='indexterm']")
        }
        if targets:
            queries.append(
                {"query": " ".join(own.text or "" for own in [*reversed(above), entry]), "relevant": targets}
            )

    def score(match: str = "auto") -> str:
        found = (
            collection.search(judged["query"], match=match, plain=True, snippets=False)
            for judged in queries[1::2]
        )
        scores = (
            ndcg([hit.id for hit in own.hits], judged)
            for own, judged in zip(found, queries[1::2], strict=True)
        )
        return f"{statistics.fmean(scores):.3f}"

    with mock.patch.object(anchors, "ANCHOR_WEIGHT", 0):
        without = score()
    return Row(
        f"nDCG@10 on PostgreSQL's manual, for {len(queries[1::2]):,} odd entries of its index",
        f"{score()}; {without} without anchor text; {score('all')} with `--match all`",
    )


def ndcg(ids: Sequence[str], judged: Judged) -> float:
    def gain(grades: Sequence[int]) -> float:
        return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:10]))

    relevant = judged["relevant"]
    return gain([relevant.get(page, 0) for page in ids]) / gain(sorted(relevant.values(), reverse=True))


class Peer:
    def __init__(self, pages: Sequence[dict[str, Any]]) -> None:
        self._terms = words_for(Analysis()).terms
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("category", fast=True, tokenizer_name="raw")
        schema.add_text_field("words", tokenizer_name="whitespace", index_option="freq")
        self._index = tantivy.Index(schema.build())
        writer = self._index.writer(1_000_000_000, 1)  # room for one segment
        for page in pages:
            words = " ".join(self._terms(f"{page.get('title', '')} {page['text']}"))
            writer.add_document(
                tantivy.Document(id=page["id"], category=page.get("labels", ["unknown"])[0], words=words)
            )
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self.searcher = self._index.searcher()

    def parse(self, text: str) -> tantivy.Query:
        return self._index.parse_query(" ".join(self._terms(text)), ["words"])

    def top(self, text: str) -> list[str]:
        return [
            self.searcher.doc(place)["id"][0] for _, place in self.searcher.search(self.parse(text), 10).hits
        ]


def _read(data: Path, name: str, part: str) -> list[dict[str, Any]]:
    with lzma.open(data / "search" / name / f"{part}.jsonl.xz") as lines:
        return list(map(orjson.loads, lines))


if __name__ == "__main__":
    print(*manual(Path(sys.argv[1]))[:2], sep=": ")
