"""`rebuild`: a new index from the catalog alone."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pagekin.core.errors import RETRAIN, DamagedError
from pagekin.indexer.analysis.settings import Analysis
from pagekin.indexer.arrayfile import ArrayFile
from pagekin.indexer.index.snapshot import MANIFEST, Snapshot
from pagekin.parallel.workers import Progress, no_progress
from pagekin.store.recovery import index_changes
from pagekin.store.store import Store


@dataclass
class Rebuilt:
    pages: int
    segments: int
    retrain: bool  # the model does not fit the new index
    notes: list[str]


def rebuild(
    store: Store, analysis: Analysis, jobs: int | None = None, progress: Progress = no_progress
) -> Rebuilt:
    catalog, libraries = store.catalog, analysis.library_versions()
    with store.index_lock("rebuild"):
        store.index_folder.mkdir(exist_ok=True)
        _sweep(store.index_folder, [])
        writer = store.writer_over(Snapshot(analysis.digest, generation=_generation(store.index_folder)))
        total = catalog.pages.count()

        def after_block(done: int, _: int | None) -> None:
            _sweep(store.index_folder, writer.files)
            progress(done, total)

        try:
            index_changes(catalog, writer, analysis, jobs, after_block)
        except BaseException:
            _sweep(store.index_folder, [])
            raise
        # The catalog goes first. After a kill here, the next command finds the index behind and remakes it.
        catalog.db.set("analysis", analysis.as_dict())
        writer.commit()
        with catalog.db.write():
            built = catalog.db.get("libraries")
            if any(built.get(name, version) != version for name, version in libraries.items()):
                catalog.db.set("outdated_models", max(catalog.models.files(), default=0))
            catalog.db.set("libraries", libraries)
            catalog.change_log.note(catalog.pages.keys())  # near-copies may be grouped differently now
    notes = retraining_notes(store)
    return Rebuilt(total, len(writer.segments), bool(notes), notes)


def retraining_notes(store: Store) -> list[str]:
    """Why the current model no longer fits the index, if it does not."""
    catalog = store.catalog
    if not catalog.models.current_key:
        return []
    model = catalog.models.get()
    try:
        file = ArrayFile(store.models_folder / model.file, RETRAIN)
    except DamagedError as error:
        return [str(error)]
    if Analysis(**file.meta["analysis"]) != catalog.analysis:
        return [f"Model {model.key} was trained with other analysis settings. {RETRAIN}"]
    if model.key <= (catalog.db.get("outdated_models") or 0):
        return [f"Model {model.key} was trained with another version of a dictionary. {RETRAIN}"]
    return []


def _sweep(folder: Path, wanted: list[str]) -> None:
    """Frees the disk of segments that are merged away or abandoned. Those that searchers use stay."""
    manifest = (folder / MANIFEST).read_bytes() if (folder / MANIFEST).is_file() else b""
    for path in folder.glob("*.segment*"):
        if path.name not in wanted and path.name.encode() not in manifest:
            with suppress(OSError):  # Windows keeps a mapped file
                path.unlink()


def _generation(folder: Path) -> int:
    """The old index's, told from the names of Whoosh's tables of contents, whose numbers must grow."""
    numbers = (path.stem.removeprefix("_MAIN_") for path in folder.glob("_MAIN_*.toc"))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)
