"""The API for an exported model, which classifies and has no screens."""

from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

import pagekin
from pagekin.models.shipped import Model
from pagekin.web.access import Access
from pagekin.web.api import answers
from pagekin.web.failures import EXPECTED, failure
from pagekin.web.guard import Guard
from pagekin.web.responses import json

_ONLY = "This server has an exported model, and answers only POST /api/classify, /api/info and /api/health."


@dataclass
class ModelInfo:
    status: str
    categories: list[str]
    method: str
    min_confidence: float


def model_app(model: Model, access: Access) -> FastAPI:
    app = FastAPI(title="pagekin", version=pagekin.__version__, docs_url=None, redoc_url=None)
    app.state.collection = model
    app.include_router(answers.router, prefix="/api")

    @app.get("/", include_in_schema=False)
    @app.get("/api/info", response_model=ModelInfo)
    @app.get("/api/health", response_model=ModelInfo)
    async def info() -> Response:
        """Describes the model."""
        return json(ModelInfo("ok", model.categories, model.method, model.min_confidence))

    app.add_middleware(Guard, access=access, failure=_failure)
    for kind in EXPECTED:
        app.add_exception_handler(kind, _failure)
    return app


def _failure(request: Request, error: Exception) -> Response:
    """Always JSON, as under /api/."""
    if getattr(error, "status_code", None) == 404:
        error = HTTPException(404, _ONLY)
    return failure(Request({**request.scope, "path": "/api/"}), error)
