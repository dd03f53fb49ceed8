"""Entering the token, and locking again. A form that was refused for want of it is then sent again."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from pagekin.web.responses import LOCAL_PATH, redirect, render
from pagekin.web.templating import link

router = APIRouter()
Then = Annotated[str, Query(pattern=LOCAL_PATH)]


@router.get("/unlock")
def token_form(request: Request, then: Then = "/") -> Response:
    return render(request, "unlock.html", action=link("/unlock", then=then), fields=[], wrong=False)


@router.post("/unlock")
async def unlock(request: Request, then: Then = "/", resend: bool = False, refused: bool = False) -> Response:
    async with request.form() as form:
        fields = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
    token = dict(fields).get("token")
    response: Response = RedirectResponse(
        then, 307 if resend else 303
    )  # 307 makes the browser send the form again
    # A form that comes back refused was sent with the reading token. Sending it again would never end.
    if token is not None and not refused and request.app.state.access.unlock(request, response, token):
        return response
    kept = [(name, value) for name, value in fields if name != "token"]
    response = render(
        request,
        "unlock.html",
        action=link("/unlock", then=then, resend=resend),
        fields=kept,
        wrong=token is not None,
    )
    response.status_code = 401
    return response


@router.post("/lock")
def lock(request: Request) -> Response:
    response = redirect(request, "/")
    request.app.state.access.lock(request, response)
    return response
