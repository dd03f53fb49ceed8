"""From paths to records."""

import lzma
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from pagekin.core.page import Page, Record, Skip
from pagekin.corpora.fields import record_from
from pagekin.corpora.options import ReadOptions


def read_inputs(
    inputs: Iterable[str | Path], options: ReadOptions = ReadOptions()
) -> Iterator[Record | Skip]:
    for root in (Path(name).resolve() for name in inputs):
        for path in sorted(root.rglob("*.*")) if root.is_dir() else [root]:
            if ".jsonl" in path.suffixes:
                with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as lines:
                    for number, line in enumerate(lines, 1):
                        yield record_from(orjson.loads(line), f"{path} line {number}", str(root))
            elif path.suffix == ".html":
                labels = (path.parent.name,) if options.labels_from_folders else ()
                page = Page(path.as_posix())
                yield Record(page, path.read_bytes(), None, labels, str(root), str(path))
