"""What callers may send, and how much."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pagekin.collection import Collection
from pagekin.core.facets import facet_choices
from pagekin.core.limits import ID_CHARS, LABEL_CHARS, PAGE_BYTES
from pagekin.indexer.search.results import Results

MOST_HITS, MOST_OFFSET, MOST_VALUES, MOST_PAGES = 100, 10_000, 100, 1000
SCHEME_HELP = "The scheme of categories, if the collection has several."

Id = Annotated[str, Field(min_length=1, max_length=ID_CHARS)]
Label = Annotated[str, Field(max_length=LABEL_CHARS)]
Text = Annotated[str, Field(max_length=PAGE_BYTES)]
BatchNumber = Annotated[int, Field(ge=1, lt=1 << 63)]


class Search(BaseModel):
    q: str = Field("", description="The query. An empty one lists every page.", examples=["比赛"])
    match: Literal["auto", "all", "any"] = Field(
        "auto",
        description="auto adds partial matches when few pages hold every word, all never, any always.",
    )
    plain: bool = Field(False, description="Read the query as plain text, with no operators.")
    category: list[str] = Field([], max_length=MOST_VALUES, description="Only this subtree. Repeatable.")
    site: list[str] = Field([], max_length=MOST_VALUES, description="Only this host. Repeatable.")
    source: list[str] = Field([], max_length=MOST_VALUES, description="given or predicted.")
    facet: list[str] = Field(
        [],
        max_length=MOST_VALUES,
        description="A scheme, date or a meta field to count by, or NAME=VALUE to filter. Repeatable.",
    )
    after: str = Field("", description="Only pages from this year, month or day onwards.")
    before: str = Field("", description="Only pages that are older than this year, month or day.")
    sort: Literal["relevance", "date", "confidence"] = Field(
        "relevance", description="relevance, date or confidence."
    )
    limit: int = Field(10, ge=0, le=MOST_HITS, description=f"Hits to give, up to {MOST_HITS}.")
    offset: int = Field(0, ge=0, le=MOST_OFFSET, description=f"Hits to pass over, up to {MOST_OFFSET:,}.")
    fold: bool = Field(True, description="Show near-copies as one hit.")
    scheme: str = Field("", description=SCHEME_HELP)

    def run(self, collection: Collection) -> Results:
        return collection.search(
            self.q,
            match=self.match,
            plain=self.plain,
            categories=[name for name in self.category if name],
            sites=[name for name in self.site if name],
            sources=[name for name in self.source if name],
            facets=facet_choices(self.facet),
            after=self.after,
            before=self.before,
            sort=self.sort,
            limit=self.limit,
            offset=self.offset,
            fold=self.fold,
            scheme=self.scheme or None,
        )
