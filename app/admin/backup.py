"""`backup`: a copy of a collection as it was at one moment. Writers go on meanwhile."""

from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from pagekin.core.errors import RETRAIN, DamagedError, UsageError
from pagekin.indexer.arrayfile import ArrayFile, write_arrays, write_durably
from pagekin.indexer.index.snapshot import MANIFEST
from pagekin.store.outputs import CATALOG
from pagekin.store.store import Store


@dataclass
class BackedUp:
    folder: str
    pages: int
    notes: list[str]


def backup(store: Store, folder: Path) -> BackedUp:
    """Checksums are verified on the way. Mapped files stay readable even if a writer deletes them."""
    catalog, copy = store.catalog, Store(folder)
    if copy.exists or not copy.is_vacant:
        raise UsageError(f"{folder} is not empty, and a backup overwrites nothing. Name a new folder.")
    snapshot = store.snapshot()  # before the catalog is read, so the copy's index can only be behind
    for own in (copy.index_folder, copy.models_folder):
        own.mkdir(parents=True, exist_ok=True)
    with closing(copy), copy.index_lock("backup"), catalog.db.read():
        models, notes = _sound_models(store)
        for name, model in models.items():
            write_arrays(copy.models_folder / name, model.arrays, model.meta)
        for name, segment in zip(snapshot.files, snapshot.segments, strict=True):
            segment.verify()
            segment.save(copy.index_folder / name)
        write_durably(copy.index_folder / MANIFEST, [snapshot.manifest()])
        catalog.db.copy_to(folder / CATALOG)  # last, since it makes the folder a collection
    with closing(copy), copy.index_writer("backup") as writer:
        writer.commit()
        return BackedUp(str(folder), copy.catalog.pages.count(), notes)


def _sound_models(store: Store) -> tuple[dict[str, ArrayFile], list[str]]:
    """A lost model can be trained again, so it does not stop the pages and labels from being saved."""
    files, models = store.catalog.models.files(), {}
    for name in files.values():
        with suppress(DamagedError):
            models[name] = ArrayFile(store.models_folder / name, RETRAIN)
    for name, model in list(models.items()):
        try:
            model.verify()
        except DamagedError:
            del models[name]
    lost = [key for key, name in files.items() if name not in models]
    return models, [f"Model {key} is missing or damaged, and was left out." for key in lost]
