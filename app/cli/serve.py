"""The `serve` and `demo` commands."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, names, note, one_line, progress, say, table

if TYPE_CHECKING:
    from pagekin.collection import Collection
    from pagekin.demo import Demo

Port = Annotated[
    int | None, Option(min=0, max=65535, help="By default 8000, or a free one if that is taken.")
]


def serve(
    coll: o.Coll,
    port: Port = None,
    host: Annotated[
        str, Option(help="The address to listen on. Beyond loopback, writing needs a token.")
    ] = "127.0.0.1",
    allowed_hosts: Annotated[
        list[str] | None, Option("--allow-host", help="A name that visitors reach it by. Repeatable.")
    ] = None,
    json: o.Json = False,
) -> None:
    """Search, label and review in the browser, and answer the JSON API."""
    _serve(o.collection(coll), host, port, allowed_hosts or [], json)


def demo(
    serve: Annotated[bool, Option(help="End in the web app.")] = True, port: Port = None, json: o.Json = False
) -> None:
    """Crawl, train on and classify a small built-in site. Needs no network, and keeps nothing."""
    from pagekin.demo import demonstration

    with progress("demo"), demonstration() as (collection, shown):
        emit(shown) if json else _show(shown)
        if serve:
            _serve(collection, "127.0.0.1", port, [], json)


def _serve(
    collection: "Collection", host: str, port: int | None, allowed_hosts: list[str], json: bool
) -> None:
    from pagekin.web.server import Server

    server = Server(collection, host, port, allowed_hosts, os.environ.get("PAGEKIN_TOKEN"))
    if json:
        emit({"url": server.url, "token": server.token})
    sys.stdout.flush()
    note(f"Serving at {server.url} (Ctrl-C stops it).")
    if server.token:
        shown = "is in PAGEKIN_TOKEN" if os.environ.get("PAGEKIN_TOKEN") else f"is {server.token}"
        note(f"Whoever can reach this address can read every page. Writing needs the token, which {shown}")
    server.run()


def _show(shown: "Demo") -> None:
    say(f"\n{shown.notice}\n")
    say(f"Crawled {counted(shown.crawled)} and trained on {counted(shown.labelled, 'labelled article')}.")
    say("Some of the other articles, classified:\n")
    table(
        ["category", "confidence", "title"],
        [(names(page.labels), page.confidence, page.title) for page in shown.examples],
    )
    why = shown.explanation
    say(f"\nWhy “{shown.examples[0].title}” is {why.winner}, not {why.rival}:")
    say("  telling terms: " + ", ".join(term for term, _ in why.terms_for[:8]))
    for kin in why.neighbours[:3]:
        say("  " + one_line(f"neighbour {kin.similarity:.2f} [{names(kin.labels)}] {kin.title}"))
    say("\nFor your own pages: `pagekin crawl COLL URL`, then `pagekin serve COLL`.")
