"""Categories and schemes."""

from dataclasses import dataclass

from fastapi import APIRouter, Response
from pydantic import Field

from pagekin.core.errors import ChangedError
from pagekin.labels.categories import Category, LabelledCategoriesError
from pagekin.labels.label import LabelResult
from pagekin.web.api.shared import AskedInScheme, DryRun, InScheme, example
from pagekin.web.parameters import MOST_PAGES, Label
from pagekin.web.responses import Served, json

router = APIRouter()


class Declaration(AskedInScheme):
    model_config = example(names=["example"], about="Pages that only show how something is done")

    names: list[Label] = Field(min_length=1, max_length=MOST_PAGES, description="New or known categories.")
    about: str | None = Field(None, description="A few words or a sentence on their subject.")


class Renaming(AskedInScheme):
    model_config = example(old="example", new="example, renamed")

    old: Label
    new: Label = Field(description="If a category already has this name, the two are merged.")
    dry_run: DryRun = False


class Removal(AskedInScheme):
    model_config = example(names=["example, renamed"], labelled=True)

    names: list[Label] = Field(min_length=1, max_length=MOST_PAGES)
    labelled: bool = Field(False, description="Also take these labels away from the pages that have them.")


@dataclass
class Categories:
    categories: list[Category]


@dataclass
class Schemes:
    schemes: list[str]


@router.get("/schemes", response_model=Schemes)
def schemes(collection: Served) -> Response:
    """Lists the schemes, the default one first."""
    return json(Schemes(collection.schemes()))


@router.get("/categories", response_model=Categories)
def categories(collection: InScheme) -> Response:
    """Lists the categories, each with its description and its counts of labelled and predicted pages."""
    return json(Categories(collection.categories()))


@router.post("/categories", response_model=Categories)
def declare(collection: InScheme, asked: Declaration) -> Response:
    """Declares or describes categories, so that a model can learn them without labels, and lists them all."""
    return json(Categories(collection.categories(**asked.model_dump())))


@router.post("/categories/rename", response_model=LabelResult)
def rename(collection: InScheme, asked: Renaming) -> Response:
    """Renames a category together with its subcategories."""
    return json(collection.rename(**asked.model_dump()))


@router.post("/categories/remove", response_model=LabelResult)
def remove(collection: InScheme, asked: Removal) -> Response:
    """Removes categories with their subcategories. If a page has one as a label, it needs `labelled`."""
    try:
        return json(collection.remove_categories(**asked.model_dump()))
    except LabelledCategoriesError as error:
        raise ChangedError(
            f"{error.pages:,} pages have these labels, so nothing was removed. "
            'Send "labelled": true to take the labels away.'
        ) from error
