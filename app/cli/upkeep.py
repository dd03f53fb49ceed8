"""`check`, `rebuild` and `backup`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, note, progress, say


def check(coll: o.Coll, json: o.Json = False) -> None:
    """Verify the catalog, the index and the models, and name the remedy for any fault."""
    with progress("Checking") as report:
        result = o.collection(coll, progress=report).check()
    for text in (*result.notes, *(f"Fault: {fault}" for fault in result.faults)):
        note(text)
    if json:
        emit(result)
    elif result.ok:
        segments, models = counted(result.segments, "segment"), counted(result.models, "model")
        say(f"No faults in {counted(result.pages)}, {segments} and {models}.")
    if not result.ok:
        raise typer.Exit(1)


def rebuild(
    coll: o.Coll,
    segmenter: o.Segmenter = None,
    dictionary: o.Dictionary = None,
    stop_words: o.StopWords = None,
    jobs: o.Jobs = None,
    json: o.Json = False,
) -> None:
    """Remake the index from the stored pages, with new analysis settings if any are given."""
    with progress("Rebuilding") as report:
        result = o.collection(coll, progress=report).rebuild(
            segmenter=segmenter, dictionary=dictionary, stop_words=stop_words, jobs=jobs
        )
    if json:
        emit(result)
    else:
        say(f"Indexed {counted(result.pages)}.")
    for text in result.notes:
        note(text)


def backup(
    coll: o.Coll,
    folder: Annotated[
        Path,
        Argument(
            metavar="FOLDER", help="The folder to copy to. It must be new or empty.", show_default=False
        ),
    ],
    json: o.Json = False,
) -> None:
    """Copy a collection as it is at this moment, even while it is being written."""
    result = o.collection(coll).backup(folder)
    for text in result.notes:
        note(text)
    if json:
        emit(result)
    else:
        say(f"Copied {counted(result.pages)} to {result.folder}.")
