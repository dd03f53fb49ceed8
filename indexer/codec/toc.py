"""Exports the table of contents that `whoosh.index.open_dir` looks for. It is a pickle: we never read it."""

from contextlib import closing, suppress
from pathlib import Path

from whoosh.filedb.filestore import RamStorage
from whoosh.index import TOC

from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.arrayfile import write_durably
from pagekin.indexer.codec.codec import ArraySegment, catalog_beside
from pagekin.indexer.codec.schema import collection_schema
from pagekin.indexer.index.snapshot import Snapshot


def export_toc(folder: Path, snapshot: Snapshot) -> None:
    with closing(catalog_beside(folder)) as catalog:
        # A new collection's empty index is committed before its catalog is made.
        analysis = Analysis(**catalog.get("analysis")) if catalog.path.is_file() else Analysis()
    segments = list(map(ArraySegment, snapshot.files, snapshot.live))
    # Whoosh would not sync the file, and an empty newest one makes the index unopenable.
    memory = RamStorage()
    TOC(collection_schema(analysis), segments, snapshot.generation).write(memory, "MAIN")
    ((name, data),) = memory.files.items()
    write_durably(folder / name, [data])
    for path in folder.glob("_MAIN_*.toc*"):
        if path.name != name:
            with suppress(OSError):  # Windows keeps an open file; a later export removes it
                path.unlink()
