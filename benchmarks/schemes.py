"""Several schemes over one index, on webkb's raw HTML.

Its labels are page types. The university is read from each page's host: one of the four that the set was
gathered around, or another. Its models would then only have to read the URL, so the pages have none here.
The third scheme is the two together. Classifying is timed on the test half, on one core, best of three.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.datasets import pages, scratch
from benchmarks.report import Row, seconds
from pagekin import Collection

UNIVERSITIES = ("cornell", "utexas", "washington", "wisc")


def run(data: Path) -> Iterator[Row]:
    train, test = ([_row(page) for page in pages(data, "webkb", part)] for part in ("train", "test"))
    together = Collection(scratch())
    together.add(train, scheme=["kind", "university", "both"])
    for scheme in ("kind", "university"):
        alone = Collection(scratch())
        alone.add(_in_one_scheme(train, scheme))
        alone.train()
        together.train(scheme=scheme)
        score = together.evaluate(test, scheme=scheme).accuracy
        own = alone.evaluate(_in_one_scheme(test, scheme)).accuracy
        yield Row(f"webkb by {scheme}, beside other schemes", f"{score:.1%} (alone {own:.1%})", "equal")
    together.train(scheme="both")
    texts = [{"title": own.title, "text": own.text} for own in together.changes() if not own.deleted]
    for name, inputs in (("HTML", test), ("text", texts)):
        one = seconds(lambda inputs=inputs: together.classify(inputs, scheme="kind", jobs=1), 3)
        three = seconds(lambda inputs=inputs: together.classify(inputs, jobs=1), 3)
        yield Row(f"`classify` of {name} for three schemes", f"{three / one:.2f}x the time for one", "1.5x")


def _row(page: dict) -> dict:
    host = page["url"].split("/")[2]
    university = next((name for name in UNIVERSITIES if f"{name}.edu" in host), "other")
    labels = {"kind": page["labels"], "university": university, "both": f"{university} {page['labels'][0]}"}
    return {"id": page["id"], "html": page["html"]} | labels


def _in_one_scheme(rows: list[dict], scheme: str) -> list[dict]:
    return [{"id": row["id"], "html": row["html"], "labels": row[scheme]} for row in rows]
