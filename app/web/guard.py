"""Who may read and who may write. Every request passes through here first."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pagekin.core.limits import MEGABYTE
from pagekin.web.failures import failure

BODY_BYTES = 8 * MEGABYTE
TOKEN_COOKIE = "pagekin_token"
_READING_POSTS = ("/api/classify", "/classify", "/unlock")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


@dataclass(frozen=True)
class Access:
    hosts: frozenset[str] = frozenset()  # names to answer to besides localhost, in lower case
    token: str | None = None  # writing needs it, if there is one

    def answers_to(self, host: str) -> bool:
        """Another site can point its own name at this server. It cannot do that with a bare address."""
        try:
            name = urlsplit("//" + host).hostname or ""
            if name != "localhost" and name not in self.hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def accepts(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(), self.token.encode())

    def may_write(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        return self.accepts(bearer or request.cookies.get(TOKEN_COOKIE, ""))


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check(request)
            unread = [{"type": "http.request", "body": await _body(request)}]
        except HTTPException as refusal:
            return await failure(request, refusal)(scope, receive, send_guarded)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send_guarded)

    def _check(self, request: Request) -> None:
        headers, reading = request.headers, request.method in ("GET", "HEAD")
        host = headers.get("host", "")
        if not self.access.answers_to(host):
            raise HTTPException(400, "This server does not answer to that name. --allow-host adds one.")
        followed_link = reading and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        if foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from other sites are refused.")
        if not (reading or request.scope["path"] in _READING_POSTS or self.access.may_write(request)):
            message = "Writing needs the token that `pagekin serve` printed."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_BYTES:
            raise HTTPException(413, f"The request is over {BODY_BYTES // MEGABYTE} MB. Send less at a time.")
    return bytes(body)
