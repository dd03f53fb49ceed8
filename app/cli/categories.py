"""The `categories` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, note, table
from pagekin.core.errors import UsageError


def categories(
    coll: o.Coll,
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Categories to add, such as sports/football.")
    ] = None,
    about: Annotated[
        str | None, Option(help="Some words, or a sentence, on the subject of the named category.")
    ] = None,
    source: Annotated[
        Path | None,
        Option(
            "--from",
            metavar="FILE",
            help="Add those in a file of lines such as `name: description`, a table, or JSON.",
        ),
    ] = None,
    remove: Annotated[
        bool, Option("--remove", help="Remove the named categories, with those under them.")
    ] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Let --remove take their labels off pages too.")] = False,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Add categories that `train` can learn from their names alone, then list all categories."""
    collection, abouts = o.collection(coll).in_scheme(scheme), dict.fromkeys(names or (), about)
    if about is not None and (remove or not names):
        raise UsageError("--about describes a category that you name and add.")
    if source:
        from pagekin.corpora.readers.categories import read_categories

        abouts = read_categories(source) | abouts
    if remove and (result := collection.remove_categories(list(abouts), labelled=yes)).batch:
        note(f"Took labels off {counted(result.labelled)}. `pagekin label --undo` gives them back.")
    found = collection.categories({} if remove else abouts)
    if json:
        for category in found:
            emit(category)
    elif found:
        rows = [(own.name, own.labelled, own.predicted, own.about) for own in found]
        table(["category", "labelled", "predicted", "about"], rows)
    if abouts:
        note("Next, run `pagekin train` and `pagekin reclassify`.")
    elif not found:
        note(f"There are no categories yet. Name some: `pagekin categories {coll} sports money`.")
