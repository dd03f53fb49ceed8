"""The screens and forms for labelling: the queue, suggested groups, undo and the token."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from pagekin.collection import Collection
from pagekin.core.errors import NotFoundError
from pagekin.labels.groups import MOST_GROUPS
from pagekin.web.browsing import page_values
from pagekin.web.listings import given_categories
from pagekin.web.parameters import BatchNumber, Id, Label
from pagekin.web.responses import Destination, Served, redirect, render

router = APIRouter()
Kind = Literal["to_label", "suspects"]
_REFILL, _REMEMBERED = 20, 100  # pages


@router.get("/review")
def review(
    request: Request,
    collection: Served,
    kind: Kind = "to_label",
    queue: Annotated[str, Query(pattern=r"^([0-9]{1,18}(-[0-9]{1,18}){0,200})?$")] = "",
    at: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """Choosing pages is slow, so the URL carries the keys of a number of them, and of those just seen."""
    keys = [int(key) for key in queue.split("-") if key]
    if not collection.page_ids(keys[at : at + 1]):
        seen = keys[:at][-_REMEMBERED:]
        keys, at = seen + _next_keys(collection, kind, seen), len(seen)
    values = {"kind": kind, "queue": "-".join(map(str, keys)), "at": at}
    ids = list(collection.page_ids(keys[at : at + 1]).values())
    if not ids:
        return render(request, "review_empty.html", has_model=bool(collection.health().model), **values)
    return render(request, "review.html", **values, **page_values(collection, collection.page(ids[0])))


def _next_keys(collection: Collection, kind: Kind, seen: list[int]) -> list[int]:
    ids = [item.id for item in getattr(collection.review(len(seen) + _REFILL), kind)]
    return [key for key in collection.page_keys(ids).values() if key not in seen][:_REFILL]


@router.post("/label")
def label(
    collection: Served,
    id: Annotated[Id, Form()],
    label: Annotated[list[Label], Form()],
    next: Destination = "/",
    back: Destination = "/",
    add: Annotated[bool, Form()] = False,
    remove: Annotated[bool, Form()] = False,
) -> Response:
    result = collection.label(label, pages=id, add=add, remove=remove)
    if result.unmatched:
        raise NotFoundError("That page has since been removed.")
    return redirect(next, done=result.batch, back=result.batch and back != next and back)


@router.post("/undo")
def undo(collection: Served, batch: Annotated[BatchNumber, Form()], next: Destination = "/") -> Response:
    collection.undo(batch)
    return redirect(next)


@router.get("/suggest")
def groups(request: Request, collection: Served) -> Response:
    values = {"groups": collection.groups(), "categories": given_categories(collection)}
    return render(request, "suggest.html", most=MOST_GROUPS, **values)


@router.post("/suggest")
def suggest(collection: Served, groups: Annotated[int | None, Form()] = None) -> Response:
    if not collection.suggest(groups):
        raise NotFoundError("No unlabelled page has words to group by. Add pages, or train a model.")
    return redirect("/suggest")


@router.post("/suggest/name")
def name_group(
    collection: Served,
    group: Annotated[int, Form()],
    shown: Annotated[str, Form()],
    label: Annotated[Label, Form()],
) -> Response:
    batch = collection.name_group(group, label, stamp=shown).batch
    return redirect(f"/suggest#group-{group}", done=batch)


@router.get("/unlock")
def token_form(request: Request) -> Response:
    return render(request, "failure.html", status=401, message="")


@router.post("/unlock")
def unlock(request: Request, token: Annotated[str, Form()]) -> Response:
    response = redirect("/")
    if not request.app.state.access.unlock(request, response, token):
        raise HTTPException(401, "That is not the token.")
    return response
