"""Search and completions, which are the routes that `--cors` and `--public-search` open."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from pagekin.indexer.search.results import Completion, Results
from pagekin.web.parameters import MOST_HITS, Search
from pagekin.web.responses import Served, json

router = APIRouter()


@dataclass
class Completions:
    completions: list[Completion]


@router.get("/search", response_model=Results)
def search(collection: Served, asked: Annotated[Search, Query()]) -> Response:
    """Finds pages, with snippets and the counts of each facet. Highlights are offsets in code points."""
    return json(asked.run(collection))


@router.get("/complete", response_model=Completions)
def complete(
    collection: Served,
    q: Annotated[str, Query(description="The start of a query.", examples=["比"])],
    limit: Annotated[int, Query(ge=0, le=MOST_HITS, description="Completions to give.")] = 10,
) -> Response:
    """Gives ways to finish the query's last word, those on most pages first."""
    return json(Completions(collection.complete(q, limit)))
