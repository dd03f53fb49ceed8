"""Kills each writing job with SIGKILL at random moments, 1,000 times in all.

A job is first run whole, to learn how long it takes and what it leaves. Each trial then runs it in a fork of
this process, on a fresh copy of a small collection and in small blocks, so that the kill falls in its real
work and not in start-up. A job that ends before its kill is not counted. Afterwards the collection must open,
`check` must pass, all that was there before or was reported done must be there, and the same job, run again,
must leave what the unbroken one left. `python -m benchmarks.kills KILLS SEED [JOB...]` runs it alone.
"""

import logging
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.report import Row, seconds
from benchmarks.writing_jobs import Job, jobs, make_template, outputs_of
from pagekin import Collection
from pagekin.browse.export import stored_pages
from pagekin.core.errors import PagekinError
from pagekin.parallel import workers
from pagekin.runs import reclassify
from tests.support.sites import Site

KILLS = 1000
_FINISHED = -1  # reported in place of a count


def run(data: Path) -> Iterator[Row]:
    # In a process of its own, since it forks and changes the size of blocks.
    line = [sys.executable, "-m", "benchmarks.kills", str(KILLS), "0"]
    summary = subprocess.run(line, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, text=True).stdout
    yield Row("Writing jobs killed at random moments", summary.strip() or "did not finish", "no faults")


def state(path: Path) -> dict[str, Any]:
    """What a user can see: each page by its id, and under "" all else."""
    with Collection(path) as pages:
        if not pages.store.exists:
            return {}
        assert not (faults := pages.check().faults), faults
        found = {
            p.id: (p.text, p.labels, p.label_none, p.predicted, p.confidence, p.schemes)
            for p in stored_pages(pages.store)
        }
        hits, info = pages.search("wb OR about", limit=1000, fold=False, snippets=False).hits, pages.info()
        assert info.pages == len(found), "the index and the catalog differ"
        overall = [sorted(hit.id for hit in hits), info.analysis, info.model and info.model.method]
        overall += [pages.categories(), len(pages.rules()), pages.synonyms(), pages.schemes()]
        return found | {"": [*overall, pages.groups(), pages.audit_queue()]}


def outputs(path: Path) -> dict[str, Any]:
    """A backup counts once it is a collection, and a hidden temporary file never does."""
    files = outputs_of(path).glob("[!.]*")
    found = {file.name: state(file) if file.is_dir() else file.read_bytes() for file in files}
    return {name: content for name, content in found.items() if content != {}}


class Trial:
    def __init__(self, job: Job, template: Path, folder: Path) -> None:
        self.job, self.template, self.path = job, template, folder / "trial" / "collection"
        if job.prepare:
            self.template = shutil.copytree(template, folder / "template")
            with Collection(self.template) as pages:
                job.prepare(pages)
        self.reset()
        self.before = self.seen()
        self.work()  # loads what the job needs, so that the next time is its working time
        self.reset()
        self.seconds = seconds(self.work)
        self.after = self.seen()

    def seen(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return state(self.path), outputs(self.path)

    def reset(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)
        outputs_of(self.path).mkdir(parents=True)
        self.job.start(self.template, self.path)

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
            assert self.seen() == self.after, "the job ended, and its work is not all there"

    def _work_and_report(self, pipe: int) -> None:
        def report(done: int, total: int | None = None) -> None:
            os.write(pipe, b"%d\n" % done)

        try:
            report(0)
            self.work(report)
            report(_FINISHED)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def verify(self, reported: int) -> None:
        seen = self.seen()
        if self.job.stepwise:
            left, before, after = seen[0], self.before[0], self.after[0]
            done = [page for page in left if page and left[page] != before.get(page)]
            assert before.keys() & after.keys() <= left.keys(), "an earlier page is gone"
            assert all(left[page][:2] == after[page][:2] for page in done), "a text or its labels differ"
            assert len(done) >= reported or not self.job.counts_stored, "a page reported stored is not there"
        else:
            assert seen in (self.before, self.after), "the job is half done"
        if self.job.repeatable or seen != self.after:
            self.work()
            assert self.seen() == self.after, "the same job did not finish the work"


def main(kills: int, seed: int, names: list[str]) -> int:
    workers.BLOCK_PAGES = reclassify.BLOCK_PAGES = 20
    logging.disable(logging.WARNING)
    chance, faults = random.Random(seed), 0
    with tempfile.TemporaryDirectory() as folder, Site({}) as site, Site({}) as changing:
        template = Path(folder, "template")
        make_template(template)
        chosen = {
            name: job for name, job in jobs(site, changing, Path(folder)).items() if name in (names or [name])
        }
        trials = {name: Trial(job, template, Path(folder, name)) for name, job in chosen.items()}
        for name, trial in islice(cycle(trials.items()), kills):
            try:
                trial.verify(trial.kill(chance))
            except (AssertionError, PagekinError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                faults += 1
        site.shutdown()
        changing.shutdown()
    print(f"{faults} faults in {kills} kills")
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
