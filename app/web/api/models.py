"""Training, reclassifying and rolling back. No body can name an encoder, a file or a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from pydantic import Field

from pagekin.admin.info import Health, Info
from pagekin.collection import Collection
from pagekin.core.schemes import DEFAULT_SCHEME, scheme_name
from pagekin.runs.history import RolledBack, Run
from pagekin.web.api.shared import AskedInScheme, DryRun, InScheme, Scheme, example
from pagekin.web.jobs import JobStatus
from pagekin.web.parameters import MOST_VALUES, BatchNumber
from pagekin.web.responses import json

router = APIRouter()


class _Thresholds(AskedInScheme):
    min_confidence: float | None = Field(
        None, description="Below this confidence, answer with the parent category or none."
    )
    precision: float | None = Field(None, description="Or choose that confidence to reach this precision.")


class TrainRequest(_Thresholds):
    model_config = example()

    method: str | None = Field(None, description="This and the other settings are those of `pagekin train`.")
    k: int | None = None
    weighting: str | None = None
    select: str | None = None
    vote: str | None = None
    distance: str | None = None
    threshold: str | None = None


class ReclassifyRequest(_Thresholds):
    model_config = example(dry_run=True)

    query: str = Field("", description="Only the pages that match this query.")
    categories: list[str] = Field([], max_length=MOST_VALUES, description="Only pages in these categories.")
    sites: list[str] = Field([], max_length=MOST_VALUES, description="Only the pages of these hosts.")
    below: float | None = Field(None, description="Only the pages whose confidence is below this.")
    unseen: bool = Field(False, description="Only the pages that the current model has not classified.")
    exact: bool = Field(False, description="Find the true nearest pages, with no pruning.")
    dry_run: DryRun = False


class RollbackRequest(AskedInScheme):
    model_config = example()

    to: BatchNumber | None = Field(None, description="The run to go to. By default, one step back.")


@dataclass
class Runs:
    runs: list[Run]


def _started(request: Request, method: Callable[..., Any], asked: AskedInScheme, in_url: str) -> Response:
    scheme = scheme_name(asked.scheme or in_url or DEFAULT_SCHEME)
    collection, options = request.app.state.collection.in_scheme(scheme), asked.model_dump(exclude={"scheme"})
    collection.health()  # a wrong scheme is an error now
    job = request.app.state.jobs.start(
        method.__name__, collection, lambda own, _: method(own, **options), scheme
    )
    response = json(job.status())
    response.status_code, response.headers["Location"] = 202, f"/api/job?id={job.id}"
    return response


@router.post("/train", response_model=JobStatus, status_code=202)
def train(
    request: Request, asked: Annotated[TrainRequest, Body(default_factory=TrainRequest)], scheme: Scheme = ""
) -> Response:
    """Starts a job that makes a new current model. Stored pages keep their predictions until `reclassify`."""
    return _started(request, Collection.train, asked, scheme)


@router.post("/reclassify", response_model=JobStatus, status_code=202)
def reclassify(
    request: Request,
    asked: Annotated[ReclassifyRequest, Body(default_factory=ReclassifyRequest)],
    scheme: Scheme = "",
) -> Response:
    """Starts a job that classifies the pages without a label, as a new run. Its result says what moved."""
    return _started(request, Collection.reclassify, asked, scheme)


@router.get("/runs", response_model=Runs)
def runs(collection: InScheme) -> Response:
    """Lists the runs that are kept, the newest first."""
    return json(Runs(collection.runs()))


@router.post("/rollback", response_model=RolledBack)
def rollback(collection: InScheme, asked: RollbackRequest) -> Response:
    """Takes back the last `reclassify`, or a `train` that came after it, or goes to a run. Labels stay."""
    return json(collection.rollback(**asked.model_dump()))


@router.get("/info", response_model=Info)
def info(collection: InScheme) -> Response:
    """Describes the collection and its model."""
    return json(collection.info())


@router.get("/health", response_model=Health)
def health(collection: InScheme) -> Response:
    """Answers quickly if the catalog and the index can be opened."""
    return json(collection.health())
