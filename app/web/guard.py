"""Every request passes through here first. It is checked against `Access`, and its body is limited."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pagekin.core.limits import MEGABYTE, RECORD_BYTES
from pagekin.web.access import Access, Refusal
from pagekin.web.failures import failure

BODY_BYTES, WRITING_BODY_BYTES, UPLOAD_BYTES = 8 * MEGABYTE, RECORD_BYTES, 2048 * MEGABYTE
_OPEN = ("/unlock", "/lock")
_READING_POSTS = ("/api/classify", "/classify")
_SEARCHING = ("/api/search", "/api/complete")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
    (b"vary", b"Origin"),
]
# Cookies are not among what is allowed, so a listed site never borrows its visitor's token.
_PREFLIGHT = {"Access-Control-Allow-Headers": "Authorization", "Access-Control-Max-Age": "7200"}


class Guard:
    def __init__(self, app: ASGIApp, access: Access, failure: Callable[..., Response] = failure) -> None:
        self.app, self.access, self._failure = app, access, failure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        origin = request.headers.get("origin", "")
        invited = origin in self.access.origins and scope["path"] in _SEARCHING
        added = [*_HEADERS, (b"access-control-allow-origin", origin.encode())] if invited else _HEADERS

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            self._check_sender(request, invited)
            if invited and request.method == "OPTIONS":
                return await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, send_guarded)
            limit = self._allowed_bytes(request)
        except Refusal as refusal:
            return await self._failure(request, refusal)(scope, receive, send_guarded)
        return await self.app(scope, _limited(request, limit), send_guarded)

    def _check_sender(self, request: Request, invited: bool) -> None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self.access.answers_to(host):
            raise Refusal("host")
        followed_link = request.method in ("GET", "HEAD") and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        foreign |= headers.get("origin") not in (None, f"http://{host}", f"https://{host}")
        if foreign and not invited:
            raise Refusal("origin")

    def _allowed_bytes(self, request: Request) -> int:
        """How large a body this caller may send to this path. It raises if they may not call it."""
        access, path, gets = self.access, request.scope["path"], request.method in ("GET", "HEAD")
        if path in _OPEN or (gets and path.startswith("/static/")):
            return BODY_BYTES
        if gets or path in _READING_POSTS:
            if access.may_read(request) or (access.public_search and path in _SEARCHING):
                return BODY_BYTES
            raise Refusal("read_token")
        if access.may_write(request):
            return UPLOAD_BYTES if path == "/add" else WRITING_BODY_BYTES
        raise Refusal("read_only" if access.read_only else "write_token")


def _limited(request: Request, limit: int) -> Receive:
    """The body is counted as it arrives, so an upload never has to fit in memory."""
    length = request.headers.get("content-length", "")[:18]
    declared, received = int(length) if length.isdecimal() else 0, 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if max(declared, received) > limit:
            raise Refusal("too_large", megabytes=limit // MEGABYTE)
        return message

    return receive
