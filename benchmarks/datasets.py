"""The labelled sets, and collections made from them."""

import lzma
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import orjson

from pagekin import Collection

SINGLE_LABEL = ("sogou", "headlines", "20ng", "webkb")
_scratch = tempfile.TemporaryDirectory(prefix="pagekin-benchmark-")


def scratch() -> Path:
    """A new path in a folder that goes when the run ends."""
    return Path(tempfile.mkdtemp(dir=_scratch.name)) / "collection"


def half(data: Path, name: str, part: str) -> Path:
    return data / "labelled" / name / f"{part}.jsonl.xz"


def unpacked(data: Path, name: str, part: str) -> Path:
    path = scratch().with_suffix(".jsonl")
    path.write_bytes(lzma.decompress(half(data, name, part).read_bytes()))
    return path


@cache
def pages(data: Path, name: str, part: str) -> list[dict]:
    with lzma.open(half(data, name, part)) as file:
        return [orjson.loads(line) for line in file]


@cache
def collection(data: Path, name: str) -> Collection:
    """The training half, added. Benchmarks share it, so each trains the model that it needs."""
    made = Collection(scratch())
    made.add(half(data, name, "train"))
    return made


def command(*arguments: object, cores: int | None = None) -> list[dict]:
    """Runs pagekin as a whole process, on the first `cores` cores, and gives its JSON lines."""
    usable = sorted(os.sched_getaffinity(0))[:cores]
    done = subprocess.run(
        [sys.executable, "-m", "pagekin", *map(str, arguments), "--json"],
        capture_output=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, usable),
    )
    return [orjson.loads(line) for line in done.stdout.splitlines()]
