"""The JSON API. A route's docstring is its documentation."""

from dataclasses import dataclass
from typing import Annotated

import orjson
from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from pagekin.admin.info import Health, Info
from pagekin.browse.changes import Deleted
from pagekin.browse.export import PageWithTimes, StoredPage, as_record
from pagekin.core.errors import UsageError
from pagekin.indexer.catalog.labels import Batch
from pagekin.indexer.search.results import Completion, Results
from pagekin.labels.label import LabelResult
from pagekin.models.classify import Classified
from pagekin.parallel.workers import in_blocks
from pagekin.web.parameters import (
    MOST_HITS,
    MOST_PAGES,
    MOST_VALUES,
    LabelRequest,
    PageToClassify,
    Search,
    UndoRequest,
)
from pagekin.web.responses import Served, json


@dataclass
class Failure:
    error: str


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


router = APIRouter(prefix="/api", responses={"4XX": {"model": Failure}})
_Many = Annotated[list[PageToClassify], Field(max_length=MOST_PAGES)]


@router.get("/search", response_model=Results)
def search(collection: Served, asked: Annotated[Search, Query()]) -> Response:
    """Hits with snippets, and facet counts. Highlights are offsets in Unicode code points."""
    return json(asked.run(collection))


@dataclass
class Completions:
    completions: list[Completion]


@router.get("/complete", response_model=Completions)
def complete(
    collection: Served,
    q: Annotated[str, Query(description="The start of a query.")],
    limit: Annotated[int, Query(ge=0, le=MOST_HITS, description="Completions to give.")] = 10,
) -> Response:
    """Ways to finish the query's last word, those on most pages first."""
    return json(Completions(collection.complete(q, limit)))


@router.post("/classify", response_model=Classified | list[Classified])
def classify(
    collection: Served,
    pages: Annotated[PageToClassify | _Many, Body()],
    explain: Annotated[bool, Query(description="Add the neighbours and the deciding terms.")] = False,
    exact: Annotated[bool, Query(description="Find the true nearest pages, with no pruning.")] = False,
    min_confidence: Annotated[float | None, Query(description="Under this, the parent or unknown.")] = None,
) -> Response:
    """An answer for one page, or a list of answers for a list of pages. Nothing is stored."""
    listed = pages if isinstance(pages, list) else [pages]
    if explain and len(listed) > MOST_VALUES:
        raise UsageError(f"At most {MOST_VALUES} pages can be explained at a time.")
    inputs = [page.model_dump(exclude_none=True) for page in listed]
    answers = collection.classify(inputs, explain=explain, exact=exact, min_confidence=min_confidence, jobs=1)
    return json(answers if isinstance(pages, list) else answers[0])


@router.get("/page", response_model=PageWithTimes)
def page(collection: Served, id: Annotated[str, Query(description="The page's id or URL.")]) -> Response:
    """A stored page, with its given labels and its prediction."""
    return json(as_record(collection.page(id)))


@router.get("/changes", response_class=JsonLines, responses={200: {"model": StoredPage | Deleted}})
def changes(
    collection: Served, since: Annotated[int, Query(ge=0, description="A cursor, or 0 for every page.")] = 0
) -> Response:
    """JSON Lines of the pages that have changed or gone. The header X-Pagekin-Cursor has the next cursor."""
    cursor = collection.cursor
    lines = (
        orjson.dumps(as_record(change), option=orjson.OPT_APPEND_NEWLINE)
        for change in collection.changes(since)
    )
    return JsonLines(
        map(b"".join, in_blocks(lines, len)),
        headers={"X-Pagekin-Cursor": str(cursor)},
    )


@router.post("/label", response_model=LabelResult)
def label(collection: Served, asked: LabelRequest) -> Response:
    """Labels stored pages, as one batch."""
    return json(collection.label(**asked.model_dump()))


@router.post("/undo", response_model=Batch)
def undo(collection: Served, asked: UndoRequest) -> Response:
    """Takes back a batch of labels."""
    return json(collection.undo(asked.batch))


@router.get("/info", response_model=Info)
def info(collection: Served) -> Response:
    """The state of the collection and its model."""
    return json(collection.info())


@router.get("/health", response_model=Health)
def health(collection: Served) -> Response:
    """Answers if the catalog and the index can be opened."""
    return json(collection.health())
