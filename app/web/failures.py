"""Errors as answers: JSON under /api/, and a page elsewhere."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from pagekin.core.errors import BusyError, ChangedError, InputError, NotFoundError, PagekinError, UsageError
from pagekin.web.responses import json, render

EXPECTED = (PagekinError, HTTPException, RequestValidationError)
_STATUSES = {UsageError: 400, InputError: 400, NotFoundError: 404, ChangedError: 409, BusyError: 503}


def failure(request: Request, error: Exception) -> Response:
    status, message = _STATUSES.get(type(error), 500), str(error)  # type: ignore[arg-type]
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        status, message = 400, "; ".join(faults)
    message = message.encode(errors="replace").decode()
    if request.scope["path"].startswith("/api/"):
        response = json({"error": message})
    else:
        response = render(request, "failure.html", status=status, message=message)
    response.status_code = status
    response.headers.update(getattr(error, "headers", None) or {})
    return response
