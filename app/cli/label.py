"""The `label` command."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import Skips, counted, emit, note, say, table
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.labels.label import LabelResult


@o.reads_inputs
def label(
    coll: o.Coll,
    reading: o.Reading,
    labels: Annotated[
        list[str] | None, Argument(metavar="[LABEL]...", help="The labels to give, such as sports/football.")
    ] = None,
    pages: Annotated[
        list[str] | None, Option("--page", help="Label the page with this id or URL. Can be repeated.")
    ] = None,
    url_prefix: Annotated[str | None, Option(help="Label every page whose URL starts with this.")] = None,
    query: o.Query = None,
    source: Annotated[
        str | None,
        Option("--from", help="Read the labels from a file whose rows hold an id or URL, and labels."),
    ] = None,
    add: Annotated[bool, Option("--add", help="Keep the labels that a page has.")] = False,
    remove: Annotated[
        bool, Option("--remove", help="Take these labels away, or all if none is named.")
    ] = False,
    none: Annotated[
        bool, Option("--none", help="Say that the pages belong in none of the categories.")
    ] = False,
    keep: Annotated[
        bool, Option("--keep", help="Save the prefix or query as a rule that also labels later pages.")
    ] = False,
    force: Annotated[
        bool,
        Option("--force", help="Let a prefix, a query or an old export change labels that a person gave."),
    ] = False,
    rename: Annotated[
        tuple[str, str] | None, Option(metavar="OLD NEW", help="Rename a category, or merge it into another.")
    ] = None,
    undo: Annotated[
        bool, Option("--undo", help="Take back the newest batch, or the one in --batch.")
    ] = False,
    batch: Annotated[int | None, Option(help="The batch to undo, by its number in --history.")] = None,
    history: Annotated[
        bool, Option("--history", help="List the newest batches. Each labelling command makes one batch.")
    ] = False,
    dry_run: o.DryRun = False,
    schemes: o.Schemes = None,
    json: o.Json = False,
) -> None:
    """Give, remove, rename or undo labels. New labels replace old ones, unless --add."""
    direct = bool(labels or pages or url_prefix is not None or query is not None)
    if direct + bool(source) + bool(rename) + undo + history != 1 or (batch is not None and not undo):
        raise UsageError(
            "Give labels with --page, --url-prefix or --query; "
            "or one of --from, --rename, --undo and --history."
        )
    if (len(schemes or ()) > 1 and not source) or (keep and not direct):
        raise UsageError("--keep goes with --url-prefix or --query, and a second --scheme with --from.")
    collection = o.collection(coll).in_scheme(schemes[0] if schemes else None)
    if history:
        batches = collection.batches(100)
        if json:
            return emit({"batches": batches})
        return table(
            ["batch", "when (UTC)", "pages", "what"], [(b.batch, b.created, b.pages, b.note) for b in batches]
        )
    if undo:
        undone = collection.undo(batch, dry_run=dry_run)
        if json:
            return emit({"labelled": undone.pages, "unmatched": 0, "undone": undone})
        return say(f"{'Would undo' if dry_run else 'Undid'} batch {undone.batch} ({undone.note}).")
    if rename:
        result = collection.rename(*rename, dry_run=dry_run)
    elif source:
        result = collection.label_from(
            source, add=add, remove=remove, none=none, force=force, dry_run=dry_run, scheme=schemes, **reading
        )
    else:
        result = collection.label(
            labels or (),
            pages=pages or (),
            url_prefix=url_prefix,
            query=query,
            add=add,
            remove=remove,
            none=none,
            keep=keep,
            force=force,
            dry_run=dry_run,
        )
    _report(result, json)
    if result.unmatched and (pages or not result.labelled + result.unchanged + result.protected):
        raise typer.Exit(1)
    return None


def _report(result: "LabelResult", json: bool) -> None:
    skips = Skips(result.skips)
    for row in result.unmatched_rows:
        note(f"No page matches {row}")
    if result.protected:
        note(
            f"Left {counted(result.protected)} alone, since a person labelled them. --force changes them too."
        )
    if json:
        emit(result)
    else:
        verb = "Would change" if result.dry_run else "Changed"
        undo = f" This is batch {result.batch}; `--undo` takes it back." if result.batch else ""
        say(f"{verb} the labels of {counted(result.labelled)}; {result.unchanged:,} had them already.{undo}")
        if result.rule:
            say(
                f"Pages that arrive later are labelled too. `pagekin rules` lists this as rule {result.rule}."
            )
        for example in result.examples if result.dry_run else ():
            say(f"  {example}")
    skips.finish()
