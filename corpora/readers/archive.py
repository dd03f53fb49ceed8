"""The files in zip and tar archives, read without unpacking them."""

import io
import math
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from pagekin.core.errors import InputError
from pagekin.core.page import Skip
from pagekin.corpora import streams
from pagekin.corpora.readers.folder import is_hidden
from pagekin.corpora.source import Source, readable

Members = Iterator[tuple[Source, IO[bytes]] | Skip]
Names = tuple[str, ...]

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_ZIP_ERRORS = (*streams.READ_ERRORS, NotImplementedError, ValueError, OverflowError)


def zip_members(source: Source) -> Members:
    with source.seekable() as file, open_zip(file) as archive:
        files = [
            (entry, names)
            for entry, name in zip(archive.infolist(), _zip_names(archive, source), strict=True)
            if not name.endswith(("/", "\\")) and (names := _split(name.replace("\\", "/")))
        ]
        wrapped = _has_wrapper((names for _, names in files), source)
        for entry, names in files:
            member = _member(source, names, wrapped)
            try:
                if entry.flag_bits & _ENCRYPTED:
                    raise InputError("It needs a password. Unpack the archive first.")
                content = archive.open(entry)
            except NotImplementedError as error:
                yield Skip(member.place, f"It cannot be unpacked here ({error}). Unpack the archive first.")
            except _ZIP_ERRORS as error:
                yield Skip(member.place, streams.explain(error))
            else:
                with content:
                    yield member, content


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    size = file.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_ERRORS as error:
        raise InputError(streams.explain(error)) from None
    # Entries can share their data, so the whole is checked rather than each.
    streams.check_expansion(size, sum(entry.file_size for entry in archive.infolist()))
    return archive


def _zip_names(archive: zipfile.ZipFile, source: Source) -> list[str]:
    """Windows writes names in its own code page, which is best told from all of them at once."""
    entries = archive.infolist()
    names = [entry.orig_filename.replace("\n", " ") for entry in entries]
    legacy = [number for number, entry in enumerate(entries) if not entry.flag_bits & _UTF8_NAME]
    decoded = source.decode("\n".join(names[number] for number in legacy).encode("cp437")).split("\n")
    if len(decoded) == len(legacy):
        for number, name in zip(legacy, decoded, strict=True):
            names[number] = name
    return names


def tar_members(source: Source) -> Members:
    wrapped = _tar_has_wrapper(source)
    for archive, entry, names in _tar_files(source):
        member = _member(source, names, wrapped)
        if entry.isfile() and not entry.issparse() and (content := archive.extractfile(entry)):
            yield member, content
        else:
            yield Skip(member.place, "It is a link or a special file.", failed=entry.issparse())


def _tar_files(source: Source) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo, Names]]:
    file: Any = streams.RecordFile(source.chunks)
    try:
        with tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every entry in memory
                file.header_room = math.inf
                if not entry.isdir() and (names := _split(readable(entry.name, source.options))):
                    yield archive, entry, names
                file.header_room = streams.HEADER_BYTES
    except (ValueError, IndexError, RecursionError, OverflowError) as error:
        raise tarfile.ReadError(str(error)) from None
    if any(file.last_read):  # tarfile takes a damaged header for the block of zeros that ends an archive
        raise tarfile.ReadError("a header is not valid")


def _tar_has_wrapper(source: Source) -> bool:
    """A tar has no directory, so this takes a pass of its own, made only if the answer matters."""
    if not (
        source.path and source.address and (source.options.labels_from_folders or source.options.base_url)
    ):
        return False

    def all_names() -> Iterator[Names]:
        with suppress(*streams.READ_ERRORS), replace(source, depth=0).opened() as again:
            yield from (names for _, _, names in _tar_files(again))

    return _has_wrapper(all_names(), source)


def _has_wrapper(files: Iterable[Names], source: Source) -> bool:
    """Whether one top folder holds everything, as it does when a folder is packed.

    A folder that holds nothing but files is taken for a category, if no outer folder names one.
    """
    top, nested = None, False
    for names in files:
        if len(names) == 1 or names[0] != (top := top or names[0]):
            return False
        nested = nested or len(names) > 2
    return nested or len(source.route) > 1 or not source.options.labels_from_folders


def _member(source: Source, names: Names, wrapped: bool) -> Source:
    return source.inner(names, source.route[:-1] + names[wrapped:])


def _split(name: str) -> Names:
    """The folders and the file's name; nothing for a hidden file."""
    names = tuple(part for part in name.split("/") if part not in ("", ".", ".."))
    return () if any(map(is_hidden, names)) else names
