"""Starts the screens' long work as jobs, and shows how one is going and how it ended."""

import copy
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from pagekin.collection import Collection
from pagekin.ingest.result import Added
from pagekin.runs.history import Run
from pagekin.web.jobs import Job
from pagekin.web.responses import Shown, redirect, render, scheme_of

router = APIRouter()
_OF_ALL_SCHEMES = ("crawl", "upload")
_PATIENCE = 0.1  # seconds, so that quick work shows its result at once


def start(request: Request, kind: str, work: Callable[[Collection, Job], Any]) -> Response:
    jobs, scheme = request.app.state.jobs, scheme_of(request)
    collection = request.app.state.collection.in_scheme(scheme)
    scheme = "" if kind in _OF_ALL_SCHEMES else scheme
    job = jobs.start(kind, collection, work, scheme)
    job.wait(_PATIENCE)
    return redirect(request, f"/job?id={job.id}")


def start_training(request: Request) -> Response:
    def work(collection: Collection, job: Job) -> Any:
        options = collection.kept_options()
        collection.train(**options.train)
        job.begin("reclassify")
        return collection.reclassify(**options.reclassify)

    return start(request, "train", work)


@router.get("/job")
def job(request: Request, collection: Shown, id: str) -> Response:
    found = copy.copy(request.app.state.jobs.get(id))  # the job may end while the screen is made
    result = found.result
    run = result if isinstance(result, Run) else None
    health = collection.health()
    is_trained = found.kind == "train" and run and run.model == health.model
    return render(
        request,
        "job.html",
        job=found,
        run=run,
        added=result if isinstance(result, Added) else None,
        is_stale=not (found.running or isinstance(result, Added)) and found.cursor != collection.cursor,
        notes=collection.training_report().get("notes", []) if is_trained else [],
        candidate=collection.candidate_key(),
        health=health,
        backlog=collection.crawl_backlog() if found.kind == "crawl" else 0,
    )


@router.post("/job/stop")
def stop(request: Request, id: Annotated[str, Form()]) -> Response:
    request.app.state.jobs.get(id).stop()
    return redirect(request, f"/job?id={id}")
