"""Long work, such as training or a crawl, that runs while the server goes on answering."""

import copy
import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any, Literal

from pagekin.collection import Collection
from pagekin.core.errors import BusyError, NotFoundError, PagekinError
from pagekin.store.locks import Holder, waits_reported

_log = logging.getLogger(__name__)
_KEPT = 100  # jobs that have ended


@dataclass
class JobStatus:
    id: str = ""
    kind: str = ""
    scheme: str = ""
    state: Literal["waiting", "running", "done", "failed", "stopped"] = "done"
    running: bool = False  # true until it ends, also while it waits
    stopping: bool = False
    step: str = ""
    done: int = 0
    total: int | None = None
    waiting_for: str = ""  # the command that holds the lock, such as "train"
    held_by: str = ""  # the same, with its process and since when
    result: Any = None
    error: str = ""
    started: str = ""
    ended: str = ""


class _Stopped(BaseException):
    """Passes through the work as Ctrl-C does, so it keeps what an interrupted command keeps."""


class Job(JobStatus):
    def __init__(self, kind: str, scheme: str) -> None:
        # A number would start again with the server, and a client could then poll another's job.
        super().__init__(secrets.token_hex(6), kind, scheme, "running", True, step=kind, started=_now())
        self.exception: Exception | None = None
        self.cursor: int | None = None  # the collection's, when the job ended
        self._over = threading.Event()

    def status(self) -> JobStatus:
        now = copy.copy(self)  # the work goes on in another thread
        return JobStatus(**{field.name: getattr(now, field.name) for field in fields(now)})

    def begin(self, step: str) -> None:
        self.step = step
        self.report(0, None)

    def report(self, done: int, total: int | None) -> None:
        self.done, self.total = done, total
        if self.stopping:
            raise _Stopped

    def stop(self) -> None:
        """Takes effect when the work next reports its progress, or at once if it waits for a lock."""
        self.stopping = self.running

    def wait(self, seconds: float | None = None) -> None:
        self._over.wait(seconds)

    def run(self, work: Callable[[], Any]) -> None:
        try:
            with waits_reported(self._report_wait):
                self.result = work()
            self.state = "done"
        except _Stopped:
            self.state = "stopped"
        except (PagekinError, OSError) as error:
            self.exception, self.error, self.state = error, str(error), "failed"
        except Exception as error:
            _log.exception("The job failed.")
            self.exception, self.error, self.state = (
                error,
                "The job failed. The server's log says why.",
                "failed",
            )
        finally:
            self.ended, self.waiting_for, self.held_by = _now(), "", ""
            self.running = self.stopping = False
            self._over.set()

    def _report_wait(self, holder: Holder | None) -> None:
        self.waiting_for, self.held_by = holder or ("", "")
        self.state = "waiting" if holder else "running"
        if holder and self.stopping:
            raise _Stopped


class Jobs:
    """One job of a kind runs at a time in a scheme. Jobs of different kinds take turns at the locks."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []  # the newest first
        self._starting = threading.Lock()

    def start(
        self, kind: str, collection: Collection, work: Callable[[Collection, Job], Any], scheme: str = ""
    ) -> Job:
        job, own = Job(kind, scheme), copy.copy(collection)
        own.progress = job.report
        with self._starting:
            if (other := self.latest(kind, scheme=scheme)) and other.running:
                raise BusyError(f"The {kind} job {other.id} is still running. Wait for it, or stop it.")
            self._jobs = [job, *(old for n, old in enumerate(self._jobs) if old.running or n < _KEPT)]

        def run() -> Any:
            try:
                return work(own, job)
            finally:
                job.cursor = own.cursor

        threading.Thread(target=job.run, args=(run,), daemon=True).start()
        return job

    def all(self) -> list[Job]:
        return self._jobs

    def latest(self, *kinds: str, scheme: str | None = None) -> Job | None:
        in_scheme = (job for job in self._jobs if scheme in (None, job.scheme))
        return next((job for job in in_scheme if job.kind in kinds or not kinds), None)

    def get(self, id: str) -> Job:
        for job in self._jobs:
            if job.id == id:
                return job
        raise NotFoundError(f"There is no job {id!r}. The server forgets its jobs when it is restarted.")

    def stop_all(self, seconds: float) -> None:
        for job in self._jobs:
            job.stop()
        for job in self._jobs:
            job.wait(seconds)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
