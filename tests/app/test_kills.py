# ruff: noqa: F401, F811
"""Whole processes that are killed, interrupted, robbed of a worker or short of disk."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import orjson
import psutil
import pytest

from pagekin import Collection
from support.operating import command, predictions, record, trained

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
PAGES = 13_000  # several blocks, so that workers start


def test_every_writing_job_survives_kills():
    line = [sys.executable, "-m", "benchmarks.kills", "30", "1"]
    done = subprocess.run(line, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, "0 faults in 30 kills\n"), done.stderr


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    path = tmp_path_factory.mktemp("many") / "pages.jsonl"
    path.write_bytes(b"\n".join(orjson.dumps({"id": str(n), "text": f"page w{n}"}) for n in range(PAGES)))
    return path


def start_adding(path, file):
    """Gives the process and one of its workers, which has only just started."""
    line = [sys.executable, "-m", "pagekin", "add", path, file, "--jobs", "2"]
    process = psutil.Popen(line, stderr=subprocess.PIPE, text=True, start_new_session=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            if workers := [c for c in process.children() if "LokyProcess" in " ".join(c.cmdline())]:
                return process, workers[0]
        time.sleep(0.005)
    raise AssertionError("no worker was started")


@pytest.mark.parametrize("event", ["Ctrl-C", "worker dies", "parent dies"])
def test_add_with_workers_ends_plainly_and_can_be_finished(tmp_path, many, event):
    process, worker = start_adding(tmp_path, many)
    time.sleep(0.05)
    if event == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        (worker if event == "worker dies" else process).kill()
    errors = process.communicate(timeout=60)[1]  # ends only when every worker has
    assert process.returncode == {"Ctrl-C": 130, "worker dies": 1, "parent dies": -9}[event], errors
    assert event == "parent dies" or "Traceback" not in errors, errors
    assert event != "worker dies" or "--jobs" in errors
    with Collection(tmp_path) as pages:
        assert pages.check().ok
        pages.add(many, jobs=1)
        assert pages.search("page", fold=False).total == PAGES


@pytest.mark.parametrize("job", ["add", "rebuild", "reclassify", "backup"])
def test_a_full_disk_ends_plainly_and_loses_nothing(trained, tmp_path, job):
    import resource

    file = tmp_path / "more.jsonl"
    file.write_bytes(b"\n".join(orjson.dumps(record(n)) for n in range(1000, 1200)))
    trained.reclassify(sites="site0.example")  # also compiles the kernels, which the child could not save
    before = predictions(trained)
    trained.close()
    arguments = job, trained.store.path, *{"add": [file], "backup": [tmp_path / "copy"]}.get(job, [])
    done = command(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)))
    assert done.returncode == 1 and "disk space" in done.stderr
    assert trained.check().ok and predictions(trained) == before
    assert command(*arguments).returncode == 0 and trained.check().ok
