"""The screen that names, describes, renames, merges and removes categories."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from pagekin.core.errors import NotFoundError, UsageError
from pagekin.core.labels import is_within
from pagekin.web.parameters import Label
from pagekin.web.responses import Shown, redirect, render
from pagekin.web.watching import start_training

router = APIRouter()
Name = Annotated[Label, Form()]


@router.get("/categories")
def categories(request: Request, collection: Shown) -> Response:
    return render(request, "categories.html", categories=collection.categories())


@router.post("/categories")
def declare(
    request: Request,
    collection: Shown,
    names: Annotated[str, Form()] = "",
    new_scheme: Annotated[str, Form()] = "",
    train: Annotated[bool, Form()] = False,
) -> Response:
    if not (abouts := _typed(names)):
        raise UsageError("Type at least one category.")
    (collection.in_scheme(new_scheme) if new_scheme else collection).categories(abouts)
    if train:
        return start_training(request)
    return redirect(request, "/categories", **{"scheme": new_scheme.strip()} if new_scheme else {})


def _typed(text: str) -> dict[str, str | None]:
    """A line is `name: description`, or else one or more names with commas between."""
    abouts: dict[str, str | None] = {}
    for line in text.splitlines():
        name, *about = re.split("[:：\t]", line, maxsplit=1)
        names = [name] if about else re.split("[,，、;；]", name)
        abouts |= {own: "".join(about).strip() or None for own in names if own.strip()}
    return abouts


@router.get("/category")
def category(request: Request, collection: Shown, name: str) -> Response:
    known = collection.categories()
    if not (subtree := [own for own in known if is_within(own.name, name)]):
        raise NotFoundError(f"No category is called {name!r}.")
    about = next((own.about for own in subtree if own.name == name), "")
    return render(request, "category.html", name=name, about=about, subtree=subtree, categories=known)


@router.post("/category/describe")
def describe(request: Request, collection: Shown, name: Name, about: Annotated[str, Form()] = "") -> Response:
    collection.categories(name, about=about)
    return redirect(request, "/categories")


@router.post("/category/rename")
def rename(request: Request, collection: Shown, name: Name, new: Name) -> Response:
    return redirect(request, "/categories", done=collection.rename(name, new).batch)


@router.post("/category/remove")
def remove(
    request: Request, collection: Shown, name: Name, labelled: Annotated[bool, Form()] = False
) -> Response:
    return redirect(request, "/categories", done=collection.remove_categories(name, labelled=labelled).batch)
