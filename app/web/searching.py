"""The search screen, and labelling many of its results at once."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from pagekin.core.errors import UsageError
from pagekin.web.facet_panels import narrowed, panels
from pagekin.web.listings import titled, without_echo
from pagekin.web.parameters import MOST_OFFSET, Id, Label, Search
from pagekin.web.responses import Destination, Shown, here, redirect, render, scheme_of

router = APIRouter()
_PREVIEWED = 200  # pages that one form labels


@router.get("/search")
def search(request: Request, collection: Shown, asked: Annotated[Search, Query()]) -> Response:
    asked = narrowed(asked)
    found = asked.model_copy(update={"facet": [*asked.facet, "date"]}).run(collection)
    if asked.limit and asked.offset >= max(found.results, 1):
        return redirect(request, here(request, offset=max(found.results - 1, 0) // asked.limit * asked.limit))
    return render(
        request,
        "search.html",
        asked=asked,
        found=found,
        hits=titled(collection, [without_echo(hit) for hit in found.hits]),
        panels=panels(found, asked, scheme_of(request)),
        fields=[name for name in collection.meta_facets() if name not in found.facets],
        has_more=asked.limit > 0 and asked.offset + asked.limit < min(found.results, MOST_OFFSET + 1),
    )


@router.get("/search/label")
def preview(request: Request, collection: Shown, asked: Annotated[Search, Query()]) -> Response:
    """The form holds the ids, so it labels just these pages even if the search would now find others."""
    found = narrowed(asked).model_copy(update={"limit": _PREVIEWED, "fold": False}).run(collection)
    return render(
        request,
        "label_many.html",
        asked=asked,
        found=found,
        step=_PREVIEWED,
        has_more=asked.offset + _PREVIEWED < min(found.total, MOST_OFFSET + 1),
        categories=collection.categories(),
    )


@router.post("/search/label")
def label_many(
    request: Request,
    collection: Shown,
    label: Annotated[Label, Form()] = "",
    id: Annotated[list[Id] | None, Form()] = None,
    q: Annotated[str, Form()] = "",
    add: Annotated[bool, Form()] = False,
    none: Annotated[bool, Form()] = False,
    next: Destination = "/",
) -> Response:
    if not id:
        raise UsageError("Tick at least one page.")
    result = collection.label_results(() if none else label, id, query=q, add=add and not none, none=none)
    return redirect(request, next, done=result.batch)
