"""The `serve` and `demo` commands."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, names, note, one_line, progress, say, table
from pagekin.core.errors import NotFoundError

if TYPE_CHECKING:
    from pagekin.collection import Collection
    from pagekin.demo import Demo
    from pagekin.models.shipped import Model
    from pagekin.web.server import Server

Port = Annotated[
    int | None,
    Option(min=0, max=65535, help="The port to listen on. By default 8000, or a free one if that is taken."),
]


def serve(
    coll: Annotated[
        Path, Argument(metavar="COLL", help="The collection's folder, or a file that `export-model` wrote.")
    ],
    port: Port = None,
    host: Annotated[
        str, Option(help="The address to listen on. Beyond loopback, reading and writing each need a token.")
    ] = "127.0.0.1",
    allowed_hosts: Annotated[
        list[str] | None,
        Option("--allow-host", help="A host name that visitors reach the server by. Can be repeated."),
    ] = None,
    create: Annotated[
        bool, Option("--create", help="Make an empty collection if the folder is not there yet.")
    ] = False,
    read_only: Annotated[
        bool, Option("--read-only", help="Refuse every change, and write nothing to the collection's folder.")
    ] = False,
    public: Annotated[
        bool, Option("--public", help="Let anyone who can reach the server read everything without a token.")
    ] = False,
    public_search: Annotated[
        bool, Option("--public-search", help="Let anyone call search and completions without a token.")
    ] = False,
    cors: Annotated[
        list[str] | None,
        Option(
            metavar="ORIGIN",
            help="Let the pages of a site, such as https://example.com, call search and completions. "
            "Repeatable.",
        ),
    ] = None,
    allow_private: Annotated[
        bool,
        Option("--allow-private", help="Let a crawl that is started in the app fetch private addresses."),
    ] = False,
    json: o.Json = False,
) -> None:
    """Search, label and review in the browser, and answer the JSON API. A model's file only classifies."""
    from pagekin.web.server import Server

    server = Server(
        _opened(coll, create, read_only),
        host,
        port,
        allowed_hosts or [],
        os.environ.get("PAGEKIN_TOKEN"),
        read_token=os.environ.get("PAGEKIN_READ_TOKEN"),
        public=public,
        public_search=public_search,
        cors=cors or [],
        allow_private=allow_private,
    )
    if cors and server.read_token and not public_search:
        note("The pages of a --cors site need the reading token too, unless you add --public-search.")
    _run(server, json)


def _opened(path: Path, create: bool, read_only: bool) -> "Collection | Model":
    if path.expanduser().is_file():
        from pagekin.models.shipped import Model

        return Model.load(path)
    collection = o.collection(path, read_only=read_only)
    if not collection.exists and not read_only:
        if not create and not collection.path.exists():
            raise NotFoundError(f"{path} is not a collection. To start an empty one there, add --create.")
        if not any(collection.path.glob("[!.]*")):
            collection.add([])
            note(f"Made an empty collection in {path}.")
    return collection


def demo(
    serve: Annotated[bool, Option(help="Open the web app when the demo has run.")] = True,
    port: Port = None,
    json: o.Json = False,
) -> None:
    """Crawl, train on and classify a small built-in site. Needs no network, and keeps nothing."""
    from pagekin.demo import demonstration

    with progress("demo"), demonstration() as (collection, shown):
        emit(shown) if json else _show(shown)
        if serve:
            from pagekin.web.server import Server

            _run(Server(collection, port=port, token=os.environ.get("PAGEKIN_TOKEN")), json)


def _run(server: "Server", json: bool) -> None:
    if json:
        emit({"url": server.url, "token": server.token, "read_token": server.read_token})
    sys.stdout.flush()
    note(f"Serving at {server.url}{', read-only' * server.read_only} (Ctrl-C stops it).")
    if server.read_token:
        note(f"Reading needs a token, which {_shown(server.read_token, 'PAGEKIN_READ_TOKEN')}")
    elif server.token:
        note("Whoever can reach this address can read all that is served.")
    if server.token and not server.read_only:
        note(f"Writing needs a token, which {_shown(server.token, 'PAGEKIN_TOKEN')}")
    server.run()


def _shown(token: str, variable: str) -> str:
    return f"is in {variable}" if os.environ.get(variable) == token else f"is {token}"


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
