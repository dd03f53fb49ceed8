"""What every route needs: the collection, and ways to answer."""

from typing import Annotated, Any

import orjson
from fastapi import Depends, Form
from starlette.datastructures import URL, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pagekin.collection import Collection
from pagekin.web.templating import LANGUAGES, environment, link

_LANGUAGE_COOKIE, _YEAR = "pagekin_language", 365 * 24 * 3600
_PASSING = ("lang", "done", "back")  # parameters that hold for one page view


async def _collection(request: Request) -> Collection:
    return request.app.state.collection


Served = Annotated[Collection, Depends(_collection)]
Destination = Annotated[str, Form(pattern=r"^/([^/\\].*)?$")]  # never another site


def json(value: Any) -> Response:
    return Response(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


def redirect(destination: str, **parameters: Any) -> Response:
    added = {name: value for name, value in parameters.items() if value}
    return RedirectResponse(URL(destination).include_query_params(**added), 303)


def language_of(request: Request) -> str:
    accepted = [part.strip()[:2].lower() for part in request.headers.get("accept-language", "").split(",")]
    wishes = [request.query_params.get("lang"), request.cookies.get(_LANGUAGE_COOKIE), *accepted]
    return next((wish for wish in wishes if wish in LANGUAGES), "en")


def render(request: Request, template: str, **values: Any) -> Response:
    language, given, state = language_of(request), request.query_params, request.app.state
    kept = {name: given.getlist(name) for name in given if name not in _PASSING}
    path = "/" + request.scope["path"].lstrip("/\\")
    shared = {
        "path": path,
        "here": lambda **changes: link(path, **kept | changes),
        "languages": LANGUAGES,
        "q": given.get("q", ""),
        "back": given.get("back", ""),
        "done": None if template == "failure.html" else _just_done(state.collection, given),
        "locked": not state.access.may_write(request),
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
