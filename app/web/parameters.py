"""What callers may send, and how much."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pagekin.collection import Collection
from pagekin.core.facets import facet_choices
from pagekin.core.limits import ID_CHARS, LABEL_CHARS, PAGE_BYTES
from pagekin.indexer.search.results import Results

MOST_HITS, MOST_OFFSET, MOST_VALUES, MOST_PAGES = 100, 10_000, 100, 1000

Id = Annotated[str, Field(min_length=1, max_length=ID_CHARS)]
Label = Annotated[str, Field(max_length=LABEL_CHARS)]
Text = Annotated[str, Field(max_length=PAGE_BYTES)]
BatchNumber = Annotated[int, Field(ge=1, lt=1 << 63)]


class Search(BaseModel):
    q: str = Field("", description="The query. An empty one lists every page.")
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
        description="date or a meta field to count by, or NAME=VALUE to filter. Repeatable.",
    )
    after: str = Field("", description="Only pages from this year, month or day onwards.")
    before: str = Field("", description="Only pages that are older than this year, month or day.")
    sort: Literal["relevance", "date", "confidence"] = Field(
        "relevance", description="relevance, date or confidence."
    )
    limit: int = Field(10, ge=0, le=MOST_HITS, description=f"Hits to give, up to {MOST_HITS}.")
    offset: int = Field(0, ge=0, le=MOST_OFFSET, description=f"Hits to pass over, up to {MOST_OFFSET:,}.")
    fold: bool = Field(True, description="Show near-copies as one hit.")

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
        )


class PageToClassify(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "主队在加时赛中攻入制胜一球"}]})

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


class LabelRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"pages": ["PAGE-ID"], "labels": ["sports"]}]}
    )

    pages: list[Id] = Field(min_length=1, max_length=MOST_PAGES, description="Ids or URLs of stored pages.")
    labels: list[Label] = Field([], max_length=MOST_VALUES, description="They replace the pages' labels.")
    add: bool = Field(False, description="Keep the labels that the pages have.")
    none: bool = Field(False, description="Say that the pages belong in none of the categories.")
    remove: bool = Field(False, description="Take these labels away, or all if none is named.")
    dry_run: bool = Field(False, description="Change nothing.")


class UndoRequest(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"batch": 2}]})

    batch: BatchNumber = Field(description="From the answer to a labelling.")
