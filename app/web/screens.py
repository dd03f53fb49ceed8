"""Every screen's routes."""

from fastapi import APIRouter

from pagekin.web import (
    adding,
    browsing,
    grouping,
    labelling,
    modelling,
    searching,
    taxonomy,
    unlocking,
    watching,
)

router = APIRouter(include_in_schema=False)
for screens in (adding, browsing, grouping, labelling, modelling, searching, taxonomy, unlocking, watching):
    router.include_router(screens.router)
