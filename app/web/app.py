"""Puts the web app together."""

import mimetypes

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

import pagekin
from pagekin.collection import Collection
from pagekin.web import api, screens
from pagekin.web.access import Access
from pagekin.web.api.adder import Adder
from pagekin.web.failures import EXPECTED, failure
from pagekin.web.guard import WRITING_BODY_BYTES, Guard
from pagekin.web.jobs import Jobs
from pagekin.web.queues import Queues
from pagekin.web.templating import STATIC

# Python takes types from the Windows registry, which often calls a script plain text. Browsers refuse that.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(collection: Collection, access: Access | None = None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="pagekin",
        version=pagekin.__version__,
        docs_url=None,
        redoc_url=None,
        form_limits={"max_part_size": WRITING_BODY_BYTES},  # the guard limits the whole body
    )
    app.state.collection, app.state.access = collection, access or Access()
    app.state.jobs, app.state.queues = Jobs(), Queues(collection)
    app.include_router(api.router)
    app.include_router(screens.router)
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.state.adder = Adder(collection)
    app.add_middleware(Guard, access=app.state.access)
    for kind in EXPECTED:
        app.add_exception_handler(kind, failure)
    return app
