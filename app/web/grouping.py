"""The screen of suggested groups."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pagekin.core.errors import NotFoundError
from pagekin.labels.groups import MOST_GROUPS
from pagekin.web.parameters import Label
from pagekin.web.responses import Shown, redirect, render

router = APIRouter()


@router.get("/suggest")
def groups(request: Request, collection: Shown) -> Response:
    values = {"groups": collection.groups(), "categories": collection.categories()}
    return render(request, "suggest.html", most=MOST_GROUPS, **values)


@router.post("/suggest")
def suggest(request: Request, collection: Shown, groups: Annotated[int | None, Form()] = None) -> Response:
    if not collection.suggest(groups):
        raise NotFoundError("No unlabelled page has words to group by. Add pages, or train a model.")
    return redirect(request, "/suggest")


@router.post("/suggest/name")
def name_group(
    request: Request,
    collection: Shown,
    group: Annotated[int, Form()],
    shown: Annotated[str, Form()],
    label: Annotated[Label, Form()],
) -> Response:
    batch = collection.name_group(group, label, stamp=shown).batch
    return redirect(request, f"/suggest#group-{group}", done=batch)
