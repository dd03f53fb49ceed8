"""Adding, reading and removing stored pages."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from pagekin.browse.changes import Deleted
from pagekin.browse.export import PageWithTimes, StoredPage, as_record
from pagekin.core.errors import ChangedError
from pagekin.ingest.remove import LabelledPagesError, Removed
from pagekin.ingest.result import Added
from pagekin.parallel.workers import in_blocks
from pagekin.web.api.shared import EXAMPLE_PAGE, EXAMPLE_TEXT, Asked, DryRun, InScheme, example
from pagekin.web.parameters import MOST_PAGES, MOST_VALUES, Id
from pagekin.web.responses import Served, json

router = APIRouter()
removing = APIRouter()  # listed last, so that the other examples find the page that was added


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


class PageToAdd(BaseModel):
    """Read as a line of a JSON Lines file is, so a fault in one page does not refuse the others."""

    model_config = example(url=EXAMPLE_PAGE, title="决赛", text=EXAMPLE_TEXT) | ConfigDict(extra="allow")

    id: Any = Field(None, description="By default the URL, or else a hash of the content.")
    url: Any = Field(None, description="It is never fetched.")
    title: Any = None
    text: Any = None
    html: Any = Field(None, description="The title, text, date and links are taken from it.")
    labels: Any = Field(None, description="A list. Other keys are kept in the page's meta.")


class RemoveRequest(Asked):
    model_config = example(pages=[EXAMPLE_PAGE], labelled=True)

    pages: list[Id] = Field([], max_length=MOST_PAGES, description="Ids or URLs of stored pages.")
    sites: list[Id] = Field([], max_length=MOST_VALUES, description="Or the pages of these hosts.")
    query: str | None = Field(None, description="Or the pages that match this query.")
    labelled: bool = Field(False, description="Remove them even if some have labels.")
    dry_run: DryRun = False


@router.post("/add", response_model=Added)
async def add(
    request: Request,
    pages: Annotated[PageToAdd | Annotated[list[PageToAdd], Field(max_length=MOST_PAGES)], Body()],
    scheme: Annotated[
        list[str], Query(max_length=MOST_VALUES, description="The scheme of the pages' labels. Repeatable.")
    ] = [],  # noqa: B006 (FastAPI copies it)
    replace: Annotated[bool, Query(description="Overwrite a page whose plain id came from a file.")] = False,
) -> Response:
    """Stores, indexes and classifies one page or a list of pages. `skips` names any that were left out."""
    count, schemes = len(pages) if isinstance(pages, list) else 1, [*filter(None, scheme)] or None
    return json(await request.app.state.adder.add(await request.body(), count, replace, schemes))


@router.get("/page", response_model=PageWithTimes)
def page(
    collection: InScheme, id: Annotated[str, Query(description="Its id or URL.", examples=[EXAMPLE_PAGE])]
) -> Response:
    """Gives a stored page, with its labels and its prediction."""
    return json(as_record(collection.page(id)))


@router.get("/changes", response_class=JsonLines, responses={200: {"model": StoredPage | Deleted}})
def changes(
    collection: InScheme, since: Annotated[int, Query(ge=0, description="A cursor, or 0 for every page.")] = 0
) -> Response:
    """Gives the pages that have changed or gone, as JSON Lines. The next cursor is in X-Pagekin-Cursor."""
    cursor = collection.cursor
    lines = (
        orjson.dumps(as_record(change), option=orjson.OPT_APPEND_NEWLINE)
        for change in collection.changes(since)
    )
    return JsonLines(map(b"".join, in_blocks(lines, len)), headers={"X-Pagekin-Cursor": str(cursor)})


@removing.post("/remove", response_model=Removed)
def remove(collection: Served, asked: RemoveRequest) -> Response:
    """Deletes pages. If any has a label, nothing is deleted unless `labelled` is true."""
    try:
        return json(collection.remove(**asked.model_dump()))
    except LabelledPagesError as error:
        raise ChangedError(
            f"{error.preview.labelled:,} of the {error.preview.removed:,} pages have labels, which would be "
            'lost. Nothing was removed. Send "labelled": true to remove them.'
        ) from error
