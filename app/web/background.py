"""Trains and reclassifies while the server goes on answering."""

import logging
import threading
from dataclasses import dataclass
from pathlib import Path

from pagekin.collection import Collection
from pagekin.core.errors import BusyError, PagekinError

_log = logging.getLogger(__name__)


@dataclass
class Job:
    running: bool = False
    step: str = ""  # "train" or "reclassify"; empty before the first job
    done: int = 0
    total: int | None = None
    pages: int | None = None  # reclassified, once that has ended
    changed: int | None = None
    error: str = ""


class Background:
    """One job at a time."""

    def __init__(self, path: Path) -> None:
        self._path, self._starting = path, threading.Lock()
        self.job = Job()

    def start(self, train: bool) -> Job:
        with self._starting:
            if self.job.running:
                raise BusyError("A job is already running. Try again when it ends.")
            self.job = job = Job(running=True, step="train" if train else "reclassify")
        threading.Thread(target=self._run, args=(job,), daemon=True).start()
        return job

    def _run(self, job: Job) -> None:
        def report(done: int, total: int | None) -> None:
            job.done, job.total = done, total

        try:
            with Collection(self._path, progress=report) as collection:
                if job.step == "train":
                    collection.train()
                job.step, job.done, job.total = "reclassify", 0, None
                result = collection.reclassify()
            job.pages, job.changed = result.pages, result.changed
        except (PagekinError, OSError) as error:
            job.error = str(error)
        except Exception:
            _log.exception("The job failed.")
            job.error = "The job failed. The server's log says why."
        finally:
            job.running = False
