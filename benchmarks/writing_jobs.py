"""Every job that writes, with the small collection that it starts from, for kills.py."""

import json
import shutil
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

from pagekin import Collection
from pagekin.core.page import Page, Record
from pagekin.ingest.blocks import prepare_block
from pagekin.ingest.result import Added
from pagekin.ingest.storing import Ingest
from tests.support.operating import TOPICS, record, swap_labels
from tests.support.sites import Reply, Site, page, tree

FORMAT_1 = Path(__file__).parents[1] / "tests/data/format-1-in-use.zip"


def copy_of_template(template: Path, path: Path) -> None:
    shutil.copytree(template, path)


class Job(NamedTuple):
    work: Callable[[Collection], object]
    prepare: Callable[[Collection], object] | None = None  # what is done to the template first
    stepwise: bool = False  # it commits pages as it goes; any other job commits whole or not at all
    counts_stored: bool = True  # a crawl's progress counts the pages fetched, which may still be in memory
    repeatable: bool = True  # False where doing it twice is an error, or goes back twice
    start: Callable[[Path, Path], object] = copy_of_template


def mock_labeller(category: str = "none") -> Site:
    """An endpoint for `ask` that always gives this answer."""

    def answer(request: BaseHTTPRequestHandler) -> Reply:
        request.rfile.read(int(request.headers["Content-Length"]))
        return Reply(json.dumps({"choices": [{"message": {"content": json.dumps({"category": category})}}]}))

    return Site({"/v1/chat/completions": answer})


def outputs_of(path: Path) -> Path:
    """The folder for what a job writes outside the collection."""
    return path.with_name("outputs")


def make_template(path: Path) -> None:
    """It has a model, a run, labels that are newer than both, and segments that are due to merge."""
    with Collection(path) as pages:
        pages.add([record(n, labelled=n < 80) for n in range(200)], jobs=1)
        pages.train("knn")
        pages.reclassify()
        swap_labels(pages)
        ingest = Ingest(pages.store, "add", Added())
        for start in range(200, 400, 25):
            records = [Record(Page(**record(n))) for n in range(start, start + 25)]
            ingest.commit(prepare_block(pages.store.catalog.analysis, records))


def jobs(site: Site, changing: Site, folder: Path) -> dict[str, Job]:
    return _on_pages(site, changing, folder) | _on_labels() | _on_models() | _upkeep()


def _on_pages(site: Site, changing: Site, folder: Path) -> dict[str, Job]:
    arriving, feed = [record(n, labelled=n % 2 == 0) for n in range(400, 600)], folder / "feed.jsonl"

    def add_then_edit_feed(pages: Collection) -> None:
        feed.write_text("\n".join(map(json.dumps, arriving[:100])))
        pages.add(feed, jobs=1)
        feed.write_text("\n".join(map(json.dumps, arriving[5:])))

    def crawl_then_edit_site(pages: Collection) -> None:
        pages.crawl(changing.url, delay=0, jobs=1)
        changing.routes |= {f"/{n}": page(f"Now about {TOPICS[n % 4]} {n}.") for n in range(30, 36)}
        del changing.routes["/40"]

    def refresh(pages: Collection) -> None:
        pages.crawl(changing.url, refresh=True, delay=0, jobs=1)

    site.routes |= tree(40)
    changing.routes |= tree(40)
    return {
        "add": Job(lambda pages: pages.add([record(100, topic=1), *arriving], jobs=1), stepwise=True),
        "first add": Job(
            lambda pages: pages.add(arriving[:60], jobs=1), stepwise=True, start=lambda *_: None
        ),
        "add --sync": Job(lambda pages: pages.add(feed, sync=True, jobs=1), add_then_edit_feed, True, False),
        "crawl": Job(
            lambda pages: pages.crawl(site.url, delay=0, jobs=1), stepwise=True, counts_stored=False
        ),
        "crawl --refresh": Job(refresh, crawl_then_edit_site, stepwise=True, counts_stored=False),
        "remove": Job(lambda pages: pages.remove(sites=["site0.example", "site1.example"], labelled=True)),
        "merge": Job(lambda pages: pages.add([])),
    }


def _on_labels() -> dict[str, Job]:
    relabelled, prefix = (
        [{"id": f"p{n}", "labels": ["other"]} for n in range(50, 300)],
        "http://site1.example/",
    )

    def keep_rule(pages: Collection) -> None:
        pages.label("kept", url_prefix=prefix, keep=True)

    endpoint = f"{mock_labeller('food').url}/v1"
    return {
        "label --from": Job(lambda pages: pages.label_from(relabelled)),
        "label --scheme": Job(lambda pages: pages.label_from(relabelled, scheme="kind")),
        "label --none": Job(lambda pages: pages.label(url_prefix=prefix, none=True)),
        "label --keep": Job(keep_rule),
        "label --rename": Job(lambda pages: pages.rename("food", "money"), repeatable=False),
        "label --undo": Job(lambda pages: pages.undo(), repeatable=False),
        "rules --remove": Job(
            lambda pages: pages.remove_rule(pages.rules()[0].rule), keep_rule, repeatable=False
        ),
        "categories": Job(lambda pages: pages.categories({"art": "painting", "law/courts": None})),
        "categories --remove": Job(
            lambda pages: pages.remove_categories("food", labelled=True), repeatable=False
        ),
        "suggest": Job(lambda pages: pages.suggest(4)),
        "suggest --name": Job(lambda pages: pages.name_group(1, "named"), lambda pages: pages.suggest(4)),
        "review": Job(lambda pages: pages.review()),
        "review --random": Job(lambda pages: pages.audit(50, seed=1), repeatable=False),
        "ask": Job(
            lambda pages: pages.ask(endpoint, "mock", pages=100),
            lambda pages: pages.remove([f"p{n}" for n in range(110, 400)]),
            stepwise=True,
        ),
    }


def _on_models() -> dict[str, Job]:
    def outputs(pages: Collection) -> Path:
        return outputs_of(pages.store.path)

    return {
        "train": Job(lambda pages: pages.train()),
        "reclassify": Job(lambda pages: pages.reclassify()),
        "rollback": Job(
            lambda pages: pages.rollback(),
            lambda pages: (pages.train(), pages.reclassify()),
            repeatable=False,
        ),
        "export-model": Job(lambda pages: pages.export_model(outputs(pages) / "shipped.model")),
        "export": Job(lambda pages: pages.export(outputs(pages) / "pages.jsonl", text=True)),
    }


def _upkeep() -> dict[str, Job]:
    return {
        "rebuild": Job(lambda pages: pages.rebuild(stop_words=["wc"], jobs=1)),
        "synonyms": Job(lambda pages: pages.synonyms(["wb, wd"])),
        "backup": Job(lambda pages: pages.backup(outputs_of(pages.store.path) / "copy"), repeatable=False),
        "migration": Job(
            lambda pages: pages.info(), start=lambda _, path: shutil.unpack_archive(FORMAT_1, path)
        ),
    }
