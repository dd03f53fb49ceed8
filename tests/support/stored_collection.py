"""Writes this format's collection into tests/data. Run it as `python -m support.stored_collection` in tests/.

Run it after each change to a format that is not released yet, and never for a released one.
"""

import json
import os
import shutil
import tempfile
from dataclasses import astuple
from pathlib import Path

from pagekin import Collection
from pagekin.indexer.catalog.database import FORMAT
from support.operating import record
from support.sites import Site, tree

DATA = Path(__file__).parents[1] / "data"
SITE = "http://site.test:8003"


def state(collection):
    """What a later release must still answer, as it comes back from JSON."""
    found = {"synonyms": collection.search("soccer").total, "backlog": collection.crawl_backlog()}
    for name in collection.schemes():
        scheme = collection.in_scheme(name)
        pages = [scheme.page(hit.id) for hit in scheme.search(limit=1000, fold=False).hits]
        found[name] = {
            "pages": {page.id: [page.text, page.labels, page.predicted, page.confidence] for page in pages},
            "answers": [
                [answer.labels, round(answer.confidence, 4)]
                for answer in scheme.classify([record(n) for n in range(200, 212)])
            ],
            "categories": [[own.name, own.about] for own in scheme.categories()],
            "batches": [astuple(batch) for batch in scheme.batches(100)],
            "rules": [rule.rule for rule in scheme.rules()],
            "runs": [[run.run, run.model, run.pages, run.state] for run in scheme.runs()],
        }
    found["changes"] = [[change.id, change.deleted] for change in collection.changes()]
    return json.loads(json.dumps(found))


def fill(collection, folder):
    collection.add([record(n, labelled=n < 48) for n in range(80)], jobs=1)
    collection.train("knn")
    collection.reclassify()
    routes = {SITE + path: html for path, html in tree(12).items()}
    os.environ["http_proxy"] = Site(routes).url
    crawling = {"max_pages": 5, "delay": 0, "jobs": 1, "sitemaps": False, "allow_private": True}
    collection.crawl(f"{SITE}/", **crawling)
    collection.label("food", pages=f"{SITE}/2")
    collection.remove("p79")
    collection.label("space", url_prefix="site0.example/54", keep=True)
    collection.label(pages="p52", none=True)
    collection.rename("money", "finance")
    collection.categories("food", about="cooking and eating")
    collection.train(min_confidence=0.3)
    collection.reclassify()
    collection.audit(5, seed=1)
    collection.label("food", pages="p60")
    publishers = collection.in_scheme("publisher")
    publishers.label("first", pages=[f"p{n}" for n in range(0, 24, 3)])
    publishers.label("second", pages=[f"p{n}" for n in range(1, 24, 3)])
    publishers.train("bayes")
    publishers.reclassify()
    (folder / "synonyms.txt").write_text(f"soccer, {record(0)['text'].split()[0]}\n")
    collection.synonyms(folder / "synonyms.txt")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "c")
        with Collection(path) as made:
            fill(made, Path(scratch))
            (path / "answers.json").write_text(json.dumps(state(made)))
        for lock in (*path.glob("*.lock"), *path.glob("*.holder")):
            lock.unlink()
        shutil.make_archive(str(DATA / f"format-{FORMAT}"), "zip", path)
