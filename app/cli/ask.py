"""The `ask` command."""

from typing import Annotated

import typer
from typer import Option

from pagekin.cli import options as o
from pagekin.cli.output import Skips, counted, emit, note, progress, say


def ask(
    coll: o.Coll,
    endpoint: Annotated[
        str,
        Option(metavar="URL", help="An OpenAI-compatible server. Its key, if any, goes in PAGEKIN_API_KEY."),
    ],
    model: Annotated[str, Option(metavar="NAME", help="The language model, as that server names it.")],
    pages: Annotated[int, Option(help="How many pages to send.")] = 200,
    jobs: Annotated[int, Option(help="How many requests may be under way at once.")] = 4,
    timeout: Annotated[float, Option(help="Seconds to wait for one answer.")] = 120,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the prompt and how much text would be sent, and send nothing.")
    ] = False,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Have a language model label the pages that are most worth labelling. Their text leaves this machine."""
    with progress("Asking") as report:
        result = o.collection(coll, progress=report).ask(
            endpoint, model, pages=pages, jobs=jobs, timeout=timeout, dry_run=dry_run, scheme=scheme
        )
    Skips(result.skips)
    sent = f"{counted(result.asked)} ({result.characters:,} characters)"
    if json:
        emit(result)
    elif dry_run:
        for message in result.prompt:
            say(f"[{message['role']}]\n{message['content']}\n")
        say(f"Would send about {sent}, each with these instructions.")
    else:
        say(f"Sent {sent}: {result.labelled:,} labelled, {result.failed:,} failed.")
    if result.batch:
        note(
            f"`pagekin reclassify` applies the new model. "
            f"`pagekin label --undo` takes batch {result.batch} back."
        )
    if result.stopped:
        note(f"Stopped early. {result.stopped}")
    if result.stopped or (result.failed and not result.labelled):
        raise typer.Exit(1)
