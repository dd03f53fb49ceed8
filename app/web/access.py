"""Who may read and who may write."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

_REFUSALS = {
    "host": (400, "This server does not answer to that name. --allow-host adds one."),
    "origin": (403, "Requests from other sites are refused."),
    "read_token": (401, "Reading needs one of the tokens that `pagekin serve` printed."),
    "write_token": (401, "Writing needs the token that `pagekin serve` printed."),
    "read_only": (403, "This server is read-only, so nothing can be changed through it."),
    "too_large": (413, "The request is over {megabytes:,} MB. Send less at a time."),
}


class Refusal(HTTPException):
    def __init__(self, code: str, megabytes: int = 0) -> None:
        status, message = _REFUSALS[code]
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        super().__init__(status, message.format(megabytes=megabytes), headers)
        self.code, self.megabytes = code, megabytes


@dataclass(frozen=True)
class Access:
    hosts: frozenset[str] = frozenset()  # names to answer to besides localhost, in lower case
    token: str | None = None  # writing needs it, if there is one
    read_token: str | None = None  # if there is one, reading needs it or `token`
    read_only: bool = False
    public_search: bool = False  # search and completions need no token
    origins: frozenset[str] = frozenset()  # sites whose pages may call search and completions
    allow_private: bool = False  # a crawl that is started in the app may fetch private addresses

    def answers_to(self, host: str) -> bool:
        """Another site can point its own name at this server. It cannot do that with a bare address."""
        try:
            name = urlsplit("//" + host).hostname or ""
            if name != "localhost" and name not in self.hosts:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def may_read(self, request: Request) -> bool:
        return self.read_token is None or self.is_unlocked(request)

    def may_write(self, request: Request) -> bool:
        return not self.read_only and (self.token is None or _is_among(_token_of(request), self.token))

    def is_unlocked(self, request: Request) -> bool:
        return _is_among(_token_of(request), self.token, self.read_token)

    def unlock(self, request: Request, response: Response, token: str) -> bool:
        """Keeps either token in a cookie. False if it is neither, unless the server needs none."""
        if not _is_among(token := token.strip(), self.token, self.read_token):
            return self.token is None and self.read_token is None
        secure = request.url.scheme == "https"
        # Lax, so that a link from elsewhere opens. The guard refuses all else that another site sends.
        response.set_cookie(_cookie_name(request), token, httponly=True, samesite="lax", secure=secure)
        return True

    def lock(self, request: Request, response: Response) -> None:
        response.delete_cookie(_cookie_name(request))


def _is_among(given: str, *tokens: str | None) -> bool:
    typed = given.encode(errors="replace")
    return any(secrets.compare_digest(typed, token.encode()) for token in tokens if token)


def _token_of(request: Request) -> str:
    kind, _, token = request.headers.get("authorization", "").partition(" ")
    # A proxy's own login also uses this header, with another kind.
    return token.strip() if kind.lower() == "bearer" else request.cookies.get(_cookie_name(request), "")


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"pagekin_token_{port}" if port.isascii() and port.isdecimal() else "pagekin_token"
