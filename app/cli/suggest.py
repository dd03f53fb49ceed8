"""The `suggest` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, note, one_line, say
from pagekin.core.errors import UsageError

if TYPE_CHECKING:
    from pagekin.collection import Collection


def suggest(
    coll: o.Coll,
    groups: Annotated[
        int | None, Option(help="How many groups to make. By default, more pages get more groups.")
    ] = None,
    namings: Annotated[
        list[str] | None,
        Option("--name", metavar="N=LABEL", help="Label group N of the last suggestion. Can be repeated."),
    ] = None,
    dry_run: o.DryRun = False,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Group the unlabelled pages by topic, then name the groups into categories."""
    if namings:
        if groups is not None:
            raise UsageError("--name labels the groups last shown. Give --groups in a run of its own.")
        return _name(
            o.collection(coll).in_scheme(scheme), [_parse(naming) for naming in namings], dry_run, json
        )
    if dry_run:
        raise UsageError("--dry-run goes with --name.")
    found = o.collection(coll).in_scheme(scheme).suggest(groups)
    for group in found:
        if json:
            emit(group)
            continue
        say(f"Group {group.group}, {counted(group.pages)}: {one_line(', '.join(group.terms))}")
        say("".join(f"   {one_line(page.title or page.id)}\n" for page in group.typical))
    return note(
        f"Name a group with `pagekin suggest {coll} --name 1=LABEL`."
        if found
        else "No unlabelled page has words to group by. Add pages, or run `pagekin train`."
    )


def _parse(naming: str) -> tuple[int, str]:
    number, _, label = naming.partition("=")
    if not number.strip().isdecimal() or len(number) > 9 or not label.strip():
        raise UsageError(f"Cannot read --name {naming!r}. Write a group's number and a label: 1=sports.")
    return int(number), label


def _name(collection: "Collection", namings: list[tuple[int, str]], dry_run: bool, json: bool) -> None:
    # A mistake in any naming stops them all, before the first is written.
    results = [collection.name_group(number, label, dry_run=True) for number, label in namings]
    if not dry_run:
        results = [collection.name_group(number, label) for number, label in namings]
    for (number, label), result in zip(namings, results, strict=True):
        if json:
            emit({"group": number, **vars(result)})
        else:
            verb = "would label" if dry_run else "labelled"
            say(one_line(f"Group {number}: {verb} {counted(result.labelled)} as {label}."))
    if not dry_run:
        note("Next, `pagekin train` and `pagekin reclassify`. `pagekin label --undo` takes a naming back.")
