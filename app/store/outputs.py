"""The one guard on the files that commands write for users."""

import os
from pathlib import Path

from pagekin.core.errors import UsageError

CATALOG = "catalog.sqlite"


def output_path(path: str | os.PathLike[str], new_folder: bool = False) -> Path:
    """The path, if writing there can harm no collection. Call it before the work, not after."""
    path = Path(path).expanduser()
    real = path.resolve()
    for folder in real.parents:
        if (folder / CATALOG).is_file():
            raise UsageError(f"{path} is inside the collection {folder}. Write to another folder.")
    if not new_folder and real.is_dir():
        raise UsageError(f"{path} is a folder. Name a file to write.")
    if not new_folder and not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent} to write {path.name} in. Make it first.")
    return path
