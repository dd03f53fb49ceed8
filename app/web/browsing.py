"""The screens for reading: the directory, search, a page, and the API's documentation."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from pagekin.browse.export import StoredPage
from pagekin.collection import Collection
from pagekin.core.errors import PagekinError
from pagekin.core.labels import UNKNOWN
from pagekin.web.listings import as_tree, choices, facet_rows, given_categories, titled, without_echo
from pagekin.web.parameters import MOST_OFFSET, Search
from pagekin.web.responses import Served, render

router = APIRouter()
_PREVIEWED, _PREVIEW_PAGES = 24, 3
_CATEGORY_ROWS, _SITE_ROWS, _SIMILAR = 100, 12, 6


@router.get("/")
def directory(request: Request, collection: Served) -> Response:
    everything = collection.search(limit=0, fold=False)
    counts = everything.facets["category"]
    tree = as_tree([(name, count) for name, count in counts.items() if name != UNKNOWN])
    tops = [name for name, _ in tree if "/" not in name]
    previews = {
        name: collection.search(categories=name, sort="confidence", limit=_PREVIEW_PAGES, snippets=False).hits
        for name in tops[:_PREVIEWED]
    }
    children: dict[str, list[str]] = {}
    for name, _ in tree:
        children.setdefault(name.rpartition("/")[0], []).append(name)
    return render(
        request,
        "directory.html",
        name=collection.path.name,
        total=everything.total,
        counts=counts,
        children=children,
        previews={name: titled(collection, hits) for name, hits in previews.items()},
        unknown=counts.get(UNKNOWN, 0),
    )


@router.get("/search")
def search(request: Request, collection: Served, asked: Annotated[Search, Query()]) -> Response:
    found = asked.run(collection)
    facets = {
        "category": as_tree(facet_rows(found.facets["category"], asked.category, _CATEGORY_ROWS)),
        "site": facet_rows(found.facets["site"], asked.site, _SITE_ROWS),
        "source": facet_rows(found.facets["source"], asked.source, 2),
    }
    return render(
        request,
        "search.html",
        asked=asked,
        found=found,
        hits=titled(collection, [without_echo(hit) for hit in found.hits]),
        facets=facets,
        has_more=asked.limit > 0 and asked.offset + asked.limit < min(found.results, MOST_OFFSET + 1),
    )


@router.get("/page")
def page(request: Request, collection: Served, id: str) -> Response:
    stored = collection.page(id)
    similar = titled(collection, collection.similar(stored.id, _SIMILAR))
    return render(request, "page.html", similar=similar, **page_values(collection, stored))


@router.get("/docs")
def docs(request: Request) -> Response:
    return render(request, "docs.html", schema=request.app.openapi(), root=str(request.base_url).rstrip("/"))


def page_values(collection: Collection, stored: StoredPage) -> dict[str, Any]:
    """A page stays readable, and can be labelled, when the model is missing or out of order."""
    answer, trouble = None, ""
    if collection.health().model:
        try:
            answer = collection.explain(stored.id)
        except PagekinError as error:
            trouble = str(error)
    categories = given_categories(collection)
    return {
        "page": stored,
        "answer": answer,
        "trouble": trouble,
        "categories": categories,
        "choices": choices(categories, answer.scores if answer else {}),
    }
