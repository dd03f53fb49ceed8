"""The screens and forms for labelling: the queues, a page's labels, and undo."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from starlette.background import BackgroundTask

from pagekin.core.errors import NotFoundError
from pagekin.web.listings import choices
from pagekin.web.parameters import BatchNumber, Id, Label
from pagekin.web.queues import Kind, Queue
from pagekin.web.reading import read, read_stored
from pagekin.web.responses import Destination, Shown, redirect, render, scheme_of

router = APIRouter()
_AUDITED = 50  # pages


def _queue(request: Request, collection: Shown) -> Queue:
    collection.health()  # a scheme that does not exist gets no queue
    return request.app.state.queues.of(scheme_of(request))


Waiting = Annotated[Queue, Depends(_queue)]
Flag = Annotated[bool, Form()]


@router.get("/review")
def review(
    request: Request, collection: Shown, queue: Waiting, kind: Kind = "to_label", id: str = ""
) -> Response:
    """Shows the page with this id, or else the first that waits."""
    item, is_choosing = (queue.item(kind, id), False) if id else queue.first(kind)
    may_write = request.app.state.access.may_write(request)
    curve = collection.learning_curve()
    values: dict[str, Any] = {
        "kind": kind,
        "queue": queue,
        "is_choosing": is_choosing,
        "model": collection.health().model,
        "candidate": collection.candidate_key(),
        "score": curve[-1] if curve else None,
        "audit": collection.audit_score() if kind == "audit" else None,
    }
    if not (id := item.id if item else id):
        return render(
            request, "review_empty.html", skipped=len(collection.skipped()), audited=_AUDITED, **values
        )
    page = collection.page(id)
    suspect = item if kind == "suspects" and page.labels else None
    # An audit is blind, so that the model's answers cannot sway the labels that judge them.
    is_blind = kind == "audit"
    reading = (
        read(collection, page) if is_blind else read_stored(collection, page, candidate=True, suspect=suspect)
    )
    options = choices(collection.shortcuts(keep=may_write), page.labels, reading.scores)
    values |= {"page": page, "reading": reading, "suspect": suspect, "choices": options}
    response = render(request, "review.html", **values)
    response.background = BackgroundTask(queue.learn) if may_write and not is_blind else None
    return response


@router.post("/review/skip")
def skip(
    request: Request, collection: Shown, queue: Waiting, id: Annotated[Id, Form()], next: Destination = "/"
) -> Response:
    collection.skipped([*collection.skipped(), id])
    queue.handled(id)
    return redirect(request, next)


@router.post("/review/unskip")
def unskip(request: Request, collection: Shown, queue: Waiting, next: Destination = "/") -> Response:
    collection.skipped([])
    queue.reopen()
    return redirect(request, next)


@router.post("/review/audit")
def draw_audit(request: Request, collection: Shown) -> Response:
    if not collection.audit(_AUDITED):
        raise NotFoundError("Every page has a label, so there is none to draw.")
    return redirect(request, "/review?kind=audit")


@router.post("/label")
def label(
    request: Request,
    collection: Shown,
    queue: Waiting,
    id: Annotated[Id, Form()],
    label: Annotated[list[Label] | None, Form()] = None,
    typed: Annotated[Label, Form()] = "",
    next: Destination = "/",
    back: Destination = "/",
    add: Flag = False,
    remove: Flag = False,
    none: Flag = False,
    queued: Flag = False,
) -> Response:
    """With `add` the page stays in sight, since more labels may follow."""
    add, names = add and not none, () if none else label or typed
    result = collection.label(names, pages=id, add=add, remove=remove, none=none)
    if result.unmatched:
        raise NotFoundError("That page has since been removed.")
    if queued:
        collection.record_offer(id)
    queue.handled(id)
    next = back if add else next
    return redirect(
        request, next, done=result.batch, back=result.batch and back != next and back, add=add and 1
    )


@router.post("/undo")
def undo(
    request: Request,
    collection: Shown,
    queue: Waiting,
    batch: Annotated[BatchNumber, Form()],
    next: Destination = "/",
) -> Response:
    collection.undo(batch)
    queue.reopen()
    return redirect(request, next)
