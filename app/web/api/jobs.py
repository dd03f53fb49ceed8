"""Following and stopping jobs."""

import asyncio
import time
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pagekin.web.api.shared import Asked, example
from pagekin.web.jobs import Job, JobStatus
from pagekin.web.responses import json

router = APIRouter()
_ID_HELP = "By default, the newest job."


class StopRequest(Asked):
    model_config = example()

    id: str = Field("", description=_ID_HELP)


@dataclass
class JobList:
    jobs: list[JobStatus]


def _named(request: Request, id: str) -> Job | None:
    return request.app.state.jobs.get(id) if id else request.app.state.jobs.latest()


@router.get("/job", response_model=JobStatus)
async def job(
    request: Request,
    id: Annotated[str, Query(description=_ID_HELP)] = "",
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to end.")] = 0,
) -> Response:
    """Gives a job's state and progress, and its result or error once it has ended."""
    found, until = _named(request, id), time.monotonic() + wait
    while found and found.running and time.monotonic() < until:
        await asyncio.sleep(0.05)  # on the event loop, so that waiting clients take no thread from searches
    return json(found.status() if found else JobStatus())


@router.get("/jobs", response_model=JobList)
async def jobs(request: Request) -> Response:
    """Lists the jobs that this server has run, the newest first."""
    return json(JobList([own.status() for own in request.app.state.jobs.all()]))


@router.post("/job/stop", response_model=JobStatus)
async def stop(request: Request, asked: StopRequest) -> Response:
    """Asks a job to stop, as Ctrl-C would. It may take a moment, so follow it with /api/job."""
    if found := _named(request, asked.id):
        found.stop()
    return json(found.status() if found else JobStatus())
