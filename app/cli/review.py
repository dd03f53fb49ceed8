"""The `review` command."""

from typing import Annotated

from typer import Option

from pagekin.cli import options as o
from pagekin.cli.output import emit, names, note, progress, say, table


def review(
    coll: o.Coll,
    limit: o.Limit = 20,
    random: Annotated[int | None, Option(metavar="N", help="Draw N unlabelled pages for an audit.")] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Give the same number to draw the same pages again.")
    ] = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """List the labels likeliest to be wrong, and the pages most worth labelling next."""
    pages = o.collection(coll).in_scheme(scheme)
    if random is not None:
        with progress("Drawing"):
            sample = pages.audit(random, seed=seed)
        note(
            "Label these pages. `pagekin info` then scores the model on them."
            if sample
            else "All are labelled."
        )
        return emit({"sample": sample}) if json else table(["id", "title"], [(p.id, p.title) for p in sample])
    with progress("Reviewing"):
        found = pages.review(limit)
    if json:
        return emit(found)
    say("Labels to check:" if found.suspects else "No label looks wrong.")
    if found.suspects:
        rows = [
            (names(p.labels), names(p.predicted), p.confidence, p.id, p.title[:30]) for p in found.suspects
        ]
        table(["given", "predicted", "confidence", "id", "title"], rows)
    say("\nPages to label next:" if found.to_label else "\nNo page is waiting for a label.")
    if found.to_label:
        table(
            ["predicted", "confidence", "id", "title"],
            [(names(p.predicted), p.confidence, p.id, p.title[:30]) for p in found.to_label],
        )
    return None
