"""What every route needs: the collection, and ways to answer."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import orjson
from fastapi import Depends, Form
from starlette.datastructures import URL, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pagekin.collection import Collection
from pagekin.core.schemes import DEFAULT_SCHEME, scheme_name
from pagekin.web.templating import LANGUAGES, environment, link

_LANGUAGE_COOKIE, _YEAR = "pagekin_language", 365 * 24 * 3600
_PASSING = ("lang", "done", "back")  # parameters that hold for one page view


async def _collection(request: Request) -> Collection:
    return request.app.state.collection


def _shown(request: Request) -> Collection:
    return request.app.state.collection.in_scheme(scheme_of(request))


def scheme_of(request: Request) -> str:
    return scheme_name(request.query_params.get("scheme") or DEFAULT_SCHEME)


Served = Annotated[Collection, Depends(_collection)]
Shown = Annotated[Collection, Depends(_shown)]  # in the scheme that the screen shows
LOCAL_PATH = r"^/([^/\\\s].*)?$"  # never another site
Destination = Annotated[str, Form(pattern=LOCAL_PATH)]


def json(value: Any) -> Response:
    return Response(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def redirect(request: Request, destination: str, **parameters: Any) -> Response:
    wanted = {"scheme": request.query_params.get("scheme"), **parameters}
    added = {name: value for name, value in wanted.items() if value}
    return RedirectResponse(URL(destination).include_query_params(**added), 303)


def language_of(request: Request) -> str:
    accepted = [part.strip()[:2].lower() for part in request.headers.get("accept-language", "").split(",")]
    wishes = [request.query_params.get("lang"), request.cookies.get(_LANGUAGE_COOKIE), *accepted]
    return next((wish for wish in wishes if wish in LANGUAGES), "en")


def link_in(request: Request) -> Callable[..., str]:
    """Makes links that stay in the request's scheme. It is in every URL, so that two tabs can differ."""
    return partial(link, scheme=request.query_params.get("scheme"))


def here(request: Request, **changes: Any) -> str:
    """The screen's own address, with some parameters changed."""
    given = request.query_params
    kept = {name: given.getlist(name) for name in given if name not in _PASSING}
    return link(changes.pop("path", "/" + request.scope["path"].lstrip("/\\")), **kept | changes)


def render(request: Request, template: str, **values: Any) -> Response:
    language, given, state = language_of(request), request.query_params, request.app.state
    access = state.access
    is_failure = template in ("failure.html", "unlock.html")  # the collection may be unreadable, or private
    shared = {
        "path": request.scope["path"],
        "here": partial(here, request),
        "link": link_in(request),
        "languages": LANGUAGES,
        "q": given.get("q", ""),
        "back": given.get("back", ""),
        "adding": "add" in given,
        "done": None if is_failure else _just_done(_shown(request), given),
        "scheme": "" if is_failure else scheme_of(request),
        "schemes": [] if is_failure else state.collection.schemes(),
        "running": None if is_failure else next((job for job in state.jobs.all() if job.running), None),
        "read_only": access.read_only,
        "locked": not (access.read_only or access.may_write(request)),
        "unlocked": access.is_unlocked(request),
    }
    response = HTMLResponse(environment(language).get_template(template).render(shared | values))
    if "lang" in given:
        response.set_cookie(_LANGUAGE_COOKIE, language, _YEAR)
    return response


def _just_done(collection: Collection, given: QueryParams) -> Any:
    """The batch of labels that the page offers to undo."""
    number = given.get("done", "")[:18]
    found = collection.batches(only=int(number)) if number.isdecimal() else []
    return found[0] if found else None
