"""The screens for reading: the directory, a page, and the API's documentation."""

from fastapi import APIRouter, Request, Response

from pagekin.core.labels import UNKNOWN
from pagekin.web.api.examples import example_commands
from pagekin.web.listings import as_tree, choices, titled
from pagekin.web.reading import read_stored
from pagekin.web.responses import Shown, render, scheme_of

router = APIRouter()
_PREVIEWED, _PREVIEW_PAGES, _SIMILAR = 24, 3, 6


@router.get("/")
def directory(request: Request, collection: Shown) -> Response:
    everything = collection.search(limit=0, fold=False)
    counts = everything.facets[scheme_of(request)]
    children: dict[str, list[str]] = {}
    for name, _ in as_tree([(name, count) for name, count in counts.items() if name != UNKNOWN]):
        children.setdefault(name.rpartition("/")[0], []).append(name)
    previews = {
        name: collection.search(categories=name, sort="confidence", limit=_PREVIEW_PAGES, snippets=False).hits
        for name in children.get("", [])[:_PREVIEWED]
    }
    return render(
        request,
        "directory.html",
        name=collection.path.name,
        total=everything.total,
        counts=counts,
        children=children,
        previews={name: titled(collection, hits) for name, hits in previews.items()},
        unknown=counts.get(UNKNOWN, 0),
        declared=[] if children else collection.categories(),
    )


@router.get("/page")
def page(request: Request, collection: Shown, id: str) -> Response:
    stored = collection.page(id)
    reading = read_stored(collection, stored)
    return render(
        request,
        "page.html",
        page=stored,
        reading=reading,
        choices=choices(collection.shortcuts(), stored.labels, reading.scores),
        similar=titled(collection, collection.similar(stored.id, _SIMILAR)),
    )


@router.get("/docs")
def docs(request: Request, collection: Shown) -> Response:
    schema, needs_token = request.app.openapi(), request.app.state.access.token is not None
    commands = example_commands(schema, str(request.base_url).rstrip("/"), collection)
    return render(request, "docs.html", schema=schema, commands=commands, needs_token=needs_token)
