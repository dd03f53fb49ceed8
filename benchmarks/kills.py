"""Kills each writing job with SIGKILL at random moments, 200 times in all.

A job is first run whole, to learn how long it takes and what it leaves. Each trial then runs it in a fork of
this process, on a fresh copy of a small collection and in small blocks, so that the kill falls in its real
work and not in start-up. A job that ends before its kill is not counted. Afterwards the collection must open,
`check` must pass, all that was there before or was reported done must be there, and the same job, run again,
must leave what the unbroken one left. `python -m benchmarks.kills KILLS SEED` runs it alone.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.report import Row, seconds
from pagekin import Collection
from pagekin.browse.export import stored_pages
from pagekin.core.errors import PagekinError
from pagekin.core.page import Page, Record
from pagekin.ingest.blocks import prepare_block
from pagekin.ingest.result import Added
from pagekin.ingest.storing import Ingest
from pagekin.parallel import workers
from pagekin.runs import reclassify
from tests.support.operating import record, swap_labels
from tests.support.sites import Site, tree

KILLS = 200
_FINISHED = -1  # reported in place of a count


class Job(NamedTuple):
    work: Callable[[Collection], object]
    stepwise: bool = False  # it commits pages as it goes; any other job commits whole or not at all
    counts_stored: bool = True  # a crawl's progress counts the pages fetched, which may still be in memory
    new: bool = False  # it makes the collection


def run(data: Path) -> Iterator[Row]:
    # In a process of its own, since it forks and changes the size of blocks.
    line = [sys.executable, "-m", "benchmarks.kills", str(KILLS), "0"]
    summary = subprocess.run(line, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True).stdout
    yield Row("Writing jobs killed at random moments", summary.strip() or "did not finish", "no faults")


def jobs(site: str) -> dict[str, Job]:
    arriving = [record(n, labelled=n % 2 == 0) for n in range(400, 600)]
    relabelled = [{"id": f"p{n}", "labels": ["other"]} for n in range(50, 300)]
    return {
        "add": Job(lambda pages: pages.add([record(100, topic=1), *arriving], jobs=1), stepwise=True),
        "first add": Job(lambda pages: pages.add(arriving[:60], jobs=1), stepwise=True, new=True),
        "crawl": Job(lambda pages: pages.crawl(site, delay=0, jobs=1), stepwise=True, counts_stored=False),
        "label": Job(lambda pages: pages.label_from(relabelled)),
        "train": Job(lambda pages: pages.train()),
        "reclassify": Job(lambda pages: pages.reclassify()),
        "remove": Job(lambda pages: pages.remove(sites=["site0.example", "site1.example"], labelled=True)),
        "rebuild": Job(lambda pages: pages.rebuild(stop_words=["wc"], jobs=1)),
        "merge": Job(lambda pages: pages.add([])),
    }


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


def state(path: Path) -> dict[str, Any]:
    """What a user can see: each page by its id, a search, and the model."""
    with Collection(path) as pages:
        if not pages.store.exists:
            return {}
        assert not (faults := pages.check().faults), faults
        found = {p.id: (p.text, p.labels, p.predicted, p.confidence) for p in stored_pages(pages.store)}
        hits, info = pages.search("wb OR about", limit=1000, fold=False, snippets=False).hits, pages.info()
        assert info.pages == len(found), "the index and the catalog differ"
        overall = sorted(hit.id for hit in hits), info.analysis, info.model and info.model.method
        return found | {"": overall}


class Trial:
    def __init__(self, job: Job, template: Path, path: Path) -> None:
        self.job, self.template, self.path = job, template, path
        self.reset()
        self.before = state(path)
        self.work()  # loads what the job needs, so that the next time is its working time
        self.reset()
        self.seconds = seconds(self.work)
        self.after = state(path)

    def reset(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        if not self.job.new:
            shutil.copytree(self.template, self.path)

    def work(self, progress: workers.Progress = workers.no_progress) -> None:
        with Collection(self.path, progress=progress) as pages:
            self.job.work(pages)

    def kill(self, chance: random.Random) -> int:
        """Gives the count that the job last reported."""
        while True:
            self.reset()
            reading, writing = os.pipe()
            if (child := os.fork()) == 0:
                self._work_and_report(writing)
            os.close(writing)
            with open(reading) as reports:
                reports.readline()
                time.sleep(chance.random() * self.seconds * 1.2)
                os.kill(child, signal.SIGKILL)
                status = os.waitpid(child, 0)[1]
                assert status in (0, signal.SIGKILL), "the job failed by itself"
                if (done := int(["0", *reports][-1])) != _FINISHED:
                    return done
            assert state(self.path) == self.after, "the job ended, and its work is not all there"

    def _work_and_report(self, pipe: int) -> None:
        def report(done: int, total: int | None = None) -> None:
            os.write(pipe, b"%d\n" % done)

        try:
            report(0)
            self.work(report)
            report(_FINISHED)
            os._exit(0)
        finally:
            os._exit(1)

    def verify(self, reported: int) -> None:
        left, before, after = state(self.path), self.before, self.after
        if self.job.stepwise:
            done = [page for page in left if page and left[page] != before.get(page)]
            assert before.keys() <= left.keys(), "an earlier page is gone"
            assert all(left[page][:2] == after[page][:2] for page in done), "a text or its labels differ"
            assert len(done) >= reported or not self.job.counts_stored, "a page reported stored is not there"
        else:
            assert left in (before, after), "the job is half done"
        self.work()
        assert state(self.path) == after, "the same job did not finish the work"


def main(kills: int, seed: int) -> int:
    workers.BLOCK_PAGES = reclassify.BLOCK_PAGES = 20
    chance, faults = random.Random(seed), 0
    with tempfile.TemporaryDirectory() as folder, Site(tree(40)) as site:
        template = Path(folder, "template")
        make_template(template)
        trials = {name: Trial(job, template, Path(folder, name)) for name, job in jobs(site.url).items()}
        for name, trial in islice(cycle(trials.items()), kills):
            try:
                trial.verify(trial.kill(chance))
            except (AssertionError, PagekinError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                faults += 1
        site.shutdown()
    print(f"{faults} faults in {kills} kills")
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
