"""Commands that bring pages in and take them out."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import Skips, counted, emit, note, progress, say, stored_counts, table
from pagekin.core.errors import UsageError


@o.reads_inputs
def add(
    coll: o.Coll,
    inputs: o.Inputs,
    reading: o.Reading,
    replace: Annotated[
        bool, Option("--replace", help="Let a row replace another page that has the same id.")
    ] = False,
    sync: Annotated[
        bool, Option("--sync", help="Also retire the pages that these files or folders no longer hold.")
    ] = False,
    accept_changes: o.AcceptChanges = False,
    segmenter: o.Segmenter = None,
    dictionary: o.Dictionary = None,
    stop_words: o.StopWords = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    schemes: o.Schemes = None,
    json: o.Json = False,
) -> None:
    """Store and index pages, making the collection if it is new."""
    from pagekin.parallel.memory import keep_freed_memory

    keep_freed_memory()
    with progress("Adding") as report:
        pages = o.collection(
            coll, segmenter=segmenter, dictionary=dictionary, stop_words=stop_words, progress=report
        )
        result = pages.add(
            inputs,
            replace=replace,
            sync=sync,
            accept_changes=accept_changes,
            jobs=jobs,
            scheduler=scheduler,
            scheme=schemes,
            **reading,
        )
    skips = Skips(result.skips)
    for change in result.notes:
        note(change)
    if result.protected:
        note(
            f"{counted(result.protected)} kept the labels that were given since. "
            "`pagekin label --from FILE --force` replaces them."
        )
    if json:
        emit(result)
    else:
        say(stored_counts(result))
        if result.categories:
            table(["category", "labelled"], sorted(result.categories.items())[:200])
    skips.finish()
    if result.held_back:
        raise typer.Exit(1)


@o.reads_inputs
def extract(inputs: o.Inputs, reading: o.Reading, json: o.Json = False) -> None:
    """Show what is read from files or URLs, storing nothing."""
    from pagekin.corpora.options import ReadOptions
    from pagekin.ingest.extract import extract
    from pagekin.ingest.inputs import read

    skips = Skips()
    for page in extract(read(inputs, ReadOptions(**reading), fetch=True), skips):
        if json:
            emit(page)
            continue
        facts = {name: getattr(page, name) for name in ("id", "title", "date", "description", "canonical")}
        facts |= {
            "labels": ", ".join(page.labels),
            "robots": ", ".join(page.robots),
            "links": len(page.links),
        }
        say("\n".join(f"{name}: {value}" for name, value in facts.items() if value) + f"\n\n{page.text}\n")
    skips.finish()


def export(
    coll: o.Coll,
    file: Annotated[
        Path | None,
        Argument(help="A .jsonl, .json, .csv, .tsv, .xlsx or .parquet file. By default, standard output."),
    ] = None,
    format: Annotated[
        str | None,
        Option(help="jsonl (the default), json, csv, tsv, xlsx or parquet, where no file name says it."),
    ] = None,
    text: Annotated[
        bool, Option("--text", help="Include each page's text in a table. JSON Lines always includes it.")
    ] = False,
    query: o.Query = None,
    categories: o.Categories = None,
    sites: o.Sites = None,
    changed_in: Annotated[
        int | None, Option(metavar="RUN", help="Write only the pages whose prediction this run changed.")
    ] = None,
    since: Annotated[
        int | None,
        Option(
            metavar="CURSOR", min=0, help="Write only what has changed or gone since this cursor from `info`."
        ),
    ] = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Write pages with their given and predicted labels."""
    file = None if file == Path("-") else file
    if json and not file and format not in (None, "jsonl"):
        raise UsageError("--json and this --format cannot share standard output. Name a file.")
    pages = o.collection(coll).in_scheme(scheme)
    cursor = pages.cursor  # first, so that the next export misses nothing that changes meanwhile
    count = pages.export(
        file,
        format=format,
        text=text,
        query=query or "",
        categories=categories or (),
        sites=sites or (),
        changed_in=changed_in,
        since=since,
    )
    if json and file:
        emit({"exported": count, "cursor": cursor})
    note(f"Exported {counted(count)}." + f" Next time, give --since {cursor}." * (since is not None))


def remove(
    coll: o.Coll,
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="The ids or URLs of the pages to delete.")
    ] = None,
    page: Annotated[
        list[str] | None, Option(help="Delete the page with this id or URL. Can be repeated.")
    ] = None,
    sites: o.Sites = None,
    query: o.Query = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Remove labelled pages without asking.")] = False,
    dry_run: o.DryRun = False,
    json: o.Json = False,
) -> None:
    """Delete pages by id, site or query."""
    from pagekin.ingest.remove import LabelledPagesError

    pages, chosen = o.collection(coll), [*(ids or ()), *(page or ())]
    try:
        result = pages.remove(chosen, sites=sites or (), query=query, labelled=yes, dry_run=dry_run)
    except LabelledPagesError as error:
        if not sys.stdin.isatty():
            raise
        question = f"{error.preview.labelled:,} of {counted(error.preview.removed)} have labels. Remove them?"
        typer.confirm(question, abort=True, err=True)
        result = pages.remove(chosen, sites=sites or (), query=query, labelled=True)
    for reference in result.unmatched:
        note(f"No page has the id or URL {reference}. `pagekin search` lists ids.")
    if json:
        emit(result)
    else:
        verb = "Would remove" if dry_run else "Removed"
        say(f"{verb} {counted(result.removed)}, {result.labelled:,} with labels.")
        for example in result.examples:
            say(f"  {example}")
    if result.unmatched:
        raise typer.Exit(1)
