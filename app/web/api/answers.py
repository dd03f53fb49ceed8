"""Classifying pages that are not stored."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import BaseModel, Field, model_validator

from pagekin.collection import Collection
from pagekin.core.errors import UsageError
from pagekin.models.classify import Classified
from pagekin.models.shipped import Model
from pagekin.web.api.shared import EXAMPLE_TEXT, Scheme, example
from pagekin.web.parameters import MOST_PAGES, MOST_VALUES, Text
from pagekin.web.responses import json

router = APIRouter()


class PageToClassify(BaseModel):
    model_config = example(text=EXAMPLE_TEXT)

    id: Text | int | None = Field(None, description="Given back with the answer.")
    url: Text | None = Field(None, description="Its words are evidence. It is never fetched.")
    title: Text | None = None
    text: Text | None = None
    html: Text | None = None

    @model_validator(mode="after")
    def _has_content(self) -> "PageToClassify":
        if self.text is None and self.html is None and self.title is None:
            raise ValueError("a page needs text or html; the server fetches no URL and reads no file")
        return self


_Many = Annotated[list[PageToClassify], Field(max_length=MOST_PAGES)]


@router.post("/classify", response_model=Classified | list[Classified])
def classify(
    request: Request,
    pages: Annotated[PageToClassify | _Many, Body()],
    explain: Annotated[bool, Query(description="Add the neighbours and the deciding terms.")] = False,
    exact: Annotated[bool, Query(description="Find the true nearest pages, with no pruning.")] = False,
    min_confidence: Annotated[
        float | None, Query(description="Below this confidence, answer with the parent category or none.")
    ] = None,
    scheme: Scheme = "",
) -> Response:
    """Gives an answer for one page, or a list of answers for a list of pages. Nothing is stored."""
    listed = pages if isinstance(pages, list) else [pages]
    if explain and len(listed) > MOST_VALUES:
        raise UsageError(f"At most {MOST_VALUES} pages can be explained at a time.")
    inputs = [page.model_dump(exclude_none=True) for page in listed]
    served: Collection | Model = request.app.state.collection
    if scheme:
        if isinstance(served, Model):
            raise UsageError("This server has one exported model, so it takes no scheme.")
        served = served.in_scheme(scheme)
    answers = served.classify(inputs, explain=explain, exact=exact, min_confidence=min_confidence, jobs=1)
    return json(answers if isinstance(pages, list) else answers[0])
