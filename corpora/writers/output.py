"""The file that is written: its format, which its name gives, and its appearing whole or not at all."""

import bz2
import gzip
import lzma
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from pagekin.core.errors import UsageError
from pagekin.corpora.readers.parquet import require_pyarrow

_SHEET_FORMATS = ("csv", "tsv", "xlsx")
TABLE_FORMATS = (*_SHEET_FORMATS, "parquet")
_OTHER_NAMES = {"ndjson": "jsonl", "jl": "jsonl", "tab": "tsv"}
_NAMES_OF_NO_FORMAT = ("", "txt", "out", "dat", "tmp")


def _zstd(file: Any) -> Any:
    import zstandard

    return zstandard.open(file, "wb", closefd=False)


_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
    ".zst": _zstd,
}


def output_format(path: Path | None, formats: Sequence[str], asked: str | None = None) -> str:
    """The one of `formats` that the name says. If it says none, the one that was asked for, or the first."""
    choices = ", ".join(formats)
    if asked and asked not in formats:
        raise UsageError(f"Cannot write the format {asked!r}. Use one of {choices}.")
    path = path or Path()
    is_compressed = path.suffix.lower() in _COMPRESSORS
    ending = Path(path.stem if is_compressed else path.name).suffix.lower().lstrip(".")
    named = (asked or formats[0]) if ending in _NAMES_OF_NO_FORMAT else _OTHER_NAMES.get(ending, ending)
    if named not in formats or (named in ("xlsx", "parquet") and is_compressed):
        raise UsageError(f"Cannot write {path} in the format that its name says. End it in one of {choices}.")
    if asked not in (None, named) and not (asked == "csv" and named in _SHEET_FORMATS):
        raise UsageError(f"The name {path} says {named}, and --format says {asked}. Leave --format out.")
    if named == "parquet":
        require_pyarrow()
    return named


@contextmanager
def output(path: Path | None) -> Iterator[IO[bytes]]:
    """The file to write, compressed if its name says so. None is standard output."""
    compress = _COMPRESSORS.get(path.suffix.lower() if path else "", nullcontext)
    with _whole_or_not_at_all(path) as file, compress(file) as compressed:
        yield compressed


@contextmanager
def _whole_or_not_at_all(path: Path | None) -> Iterator[IO[bytes]]:
    if path is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                yield file
            return
        real = path.resolve()
        temporary = real.with_name(f".pagekin-{secrets.token_hex(6)}.tmp")
        try:
            with temporary.open("xb") as file:
                if real.exists():
                    shutil.copymode(real, temporary)
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(real)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        if not error.strerror or isinstance(error, BrokenPipeError):
            raise
        raise UsageError(
            f"{path} cannot be written: {error.strerror}. Check its folder, and close it if it is open."
        ) from None
