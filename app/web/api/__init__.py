"""The JSON API. A route's docstring is its documentation, and its examples run in the order of the routes."""

from fastapi import APIRouter

from pagekin.web.api import answers, categories, jobs, labels, models, pages, searching
from pagekin.web.api.shared import Failure

router = APIRouter(prefix="/api", responses={"4XX": {"model": Failure}})
for routes in (searching, answers, pages, labels, categories, models, jobs):
    router.include_router(routes.router)
router.include_router(pages.removing)
