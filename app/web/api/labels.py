"""Labels, the rules that give them, and choosing pages to label."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pagekin.admin.info import AuditScore
from pagekin.core.errors import NotFoundError, UsageError
from pagekin.indexer.catalog.labels import Batch
from pagekin.indexer.catalog.rules import Rule
from pagekin.labels.label import LabelResult
from pagekin.labels.review import Review, ReviewItem
from pagekin.web.api.shared import EXAMPLE_PAGE, EXAMPLE_PREFIX, AskedInScheme, DryRun, InScheme, example
from pagekin.web.parameters import MOST_PAGES, MOST_VALUES, BatchNumber, Id, Label
from pagekin.web.responses import json

router = APIRouter()
_Limit = Annotated[int, Query(ge=1, le=MOST_PAGES, description="How many to give at most.")]


class _Labelling(AskedInScheme):
    labels: list[Label] = Field([], max_length=MOST_VALUES, description="They replace the pages' labels.")
    url_prefix: Id | None = Field(None, description="Choose the pages whose URL starts with this.")
    query: str | None = Field(None, description="Choose the pages that match this query in full.")
    add: bool = Field(False, description="Keep the labels that the pages have.")
    none: bool = Field(False, description="Say that the pages belong in none of the categories.")
    force: bool = Field(False, description="Let a prefix or query change labels that were given one by one.")
    dry_run: DryRun = False


class LabelRequest(_Labelling):
    model_config = example(pages=[EXAMPLE_PAGE], labels=["example"])

    pages: list[Id] = Field([], max_length=MOST_PAGES, description="Choose pages by their ids or URLs.")
    remove: bool = Field(False, description="Take these labels away, or all if none is named.")


class RuleRequest(_Labelling):
    model_config = example(url_prefix=EXAMPLE_PREFIX, labels=["example"])


class RuleRemoval(AskedInScheme):
    model_config = example(url_prefix=EXAMPLE_PREFIX)

    rule: BatchNumber | None = Field(None, description="The rule's number.")
    url_prefix: Id | None = Field(None, description="Or the rules for exactly this prefix.")


class UndoRequest(AskedInScheme):
    model_config = example(batch=1, dry_run=True)

    batch: BatchNumber = Field(description="From the answer to a labelling.")
    dry_run: DryRun = False


class AuditRequest(AskedInScheme):
    model_config = example(size=50)

    size: int = Field(ge=1, le=MOST_PAGES, description="How many pages to draw.")
    seed: int | None = Field(None, ge=0, description="Give one to draw the same pages again.")


@dataclass
class Batches:
    batches: list[Batch]


@dataclass
class Rules:
    rules: list[Rule]


@dataclass
class Drawn:
    pages: list[ReviewItem]


@dataclass
class Audit:
    audit: AuditScore | None


@router.post("/label", response_model=LabelResult)
def label(collection: InScheme, asked: LabelRequest) -> Response:
    """Labels stored pages, as one batch. Choose them with one of `pages`, `url_prefix` and `query`."""
    if not (asked.pages or asked.url_prefix or asked.query):
        raise UsageError('Choose the pages with one of "pages", "url_prefix" and "query".')
    return json(collection.label(**asked.model_dump()))


@router.get("/batches", response_model=Batches)
def batches(collection: InScheme, limit: _Limit = 20) -> Response:
    """Lists the batches of labels that can be undone, the newest first."""
    return json(Batches(collection.batches(limit)))


@router.post("/undo", response_model=Batch)
def undo(collection: InScheme, asked: UndoRequest) -> Response:
    """Takes back a batch of labels, or a renaming."""
    return json(collection.undo(**asked.model_dump()))


@router.post("/rules", response_model=LabelResult)
def keep_rule(collection: InScheme, asked: RuleRequest) -> Response:
    """Labels by a prefix or query, now and as pages arrive. The answer's `batch` is the rule's number."""
    return json(collection.label(**asked.model_dump(), keep=True))


@router.get("/rules", response_model=Rules)
def rules(collection: InScheme) -> Response:
    """Lists the rules, in the order in which they apply."""
    return json(Rules(collection.rules()))


@router.post("/rules/remove", response_model=Rules)
def remove_rules(collection: InScheme, asked: RuleRemoval) -> Response:
    """Removes rules and gives them back. The labels that they have given stay."""
    if (asked.rule is None) == (asked.url_prefix is None):
        raise UsageError('Give one of "rule" and "url_prefix".')
    kept = collection.rules(scheme=asked.scheme)
    numbers = [asked.rule] if asked.rule else [own.rule for own in kept if own.url_prefix == asked.url_prefix]
    if not numbers:
        raise NotFoundError(f"No rule has the prefix {asked.url_prefix!r}. /api/rules lists the rules.")
    return json(Rules([collection.remove_rule(number, scheme=asked.scheme) for number in numbers]))


@router.get("/review", response_model=Review)
def review(request: Request, collection: InScheme, limit: _Limit = 20) -> Response:
    """Gives the pages that are most worth labelling, and the labels that are likeliest to be wrong."""
    return json(collection.review(limit, record=request.app.state.access.may_write(request)))


@router.post("/audit", response_model=Drawn)
def draw_audit(collection: InScheme, asked: AuditRequest) -> Response:
    """Draws unlabelled pages at random. Label them to measure the model without bias."""
    return json(Drawn(collection.audit(**asked.model_dump())))


@router.get("/audit", response_model=Audit)
def audit(collection: InScheme) -> Response:
    """Says how often the model was right on the drawn pages that have been labelled so far."""
    return json(Audit(collection.audit_score()))
