"""The routes that follow and stop jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pagekin.web.jobs import JobStatus
from pagekin.web.responses import json

router = APIRouter(prefix="/api")


@router.get("/job", response_model=JobStatus)
def job(
    request: Request, id: Annotated[str, Query(description="By default, the newest job.")] = ""
) -> Response:
    """The state of a job, with its progress, and its result or error once it has ended."""
    found = request.app.state.jobs.get(id) if id else request.app.state.jobs.latest()
    return json(found.status() if found else JobStatus())
