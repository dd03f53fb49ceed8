"""Errors as answers: JSON under /api/, and a page elsewhere."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from pagekin.core.errors import BusyError, ChangedError, InputError, NotFoundError, PagekinError, UsageError
from pagekin.web.responses import here, json, render
from pagekin.web.templating import link

EXPECTED = (PagekinError, HTTPException, RequestValidationError)
_STATUSES = {UsageError: 400, InputError: 400, NotFoundError: 404, ChangedError: 409, BusyError: 503}


def failure(request: Request, error: Exception) -> Response:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
    message = str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        status, message = 400, "; ".join(faults)
    message = message.encode(errors="replace").decode()
    if request.scope["path"].startswith("/api/"):
        response = json({"error": message})
    elif status == 401:
        return _ask_for_token(request)
    else:
        if isinstance(error, RequestValidationError):
            message = " ".join(map(_in_words, error.errors()[:5]))
        response = render(request, "failure.html", status=status, message=message)
    response.status_code = status
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _in_words(fault: Any) -> str:
    name = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
    if fault["type"] == "missing":
        return f"The address or the form lacks “{name}”."
    if fault["type"].endswith("too_long"):
        return f"The value of “{name}” is too long."
    return f"The value of “{name}” is not allowed."


def _ask_for_token(request: Request) -> Response:
    """A refused form goes on to /unlock, which sends it again once it has the token."""
    if request.method == "POST":
        refused = request.app.state.access.is_unlocked(request)
        return RedirectResponse(link("/unlock", then=here(request), resend=True, refused=refused), 307)
    response = render(
        request, "unlock.html", action=link("/unlock", then=here(request)), fields=[], wrong=False
    )
    response.status_code, response.headers["WWW-Authenticate"] = 401, "Bearer"
    return response
