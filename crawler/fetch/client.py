"""One HTTP request, within limits. Redirects are reported, never followed."""

import asyncio
import os
import string
from collections.abc import Callable
from importlib.metadata import version
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from pagekin.core.errors import InputError
from pagekin.core.limits import MEGABYTE, PAGE_BYTES
from pagekin.core.urls import join_url, normalise_url
from pagekin.crawler.fetch.addresses import REFUSED_AS_PRIVATE, addresses_of, is_public, public_socket
from pagekin.crawler.fetch.content_encoding import ACCEPTED, decompress
from pagekin.crawler.fetch.cookies import Cookies
from pagekin.crawler.fetch.logins import Logins
from pagekin.crawler.options import ROBOT_NAME, CrawlOptions
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Response

_REDIRECTS = (301, 302, 303, 307, 308)
_SECRET = ("Set-Cookie", "Set-Cookie2", "Authentication-Info", "Authorization")
_STATUS_REASONS = {
    404: Reason.GONE,
    410: Reason.GONE,
    408: Reason.TIMEOUT,
    429: Reason.BUSY,
    503: Reason.BUSY,
}


class Client:
    def __init__(self, options: CrawlOptions, public_only: bool, logins: Logins) -> None:
        self._options, self._public_only, self._logins = options, public_only, logins
        self.cookies = Cookies(logins)
        # aiohttp's own reading of the environment would also send the passwords in ~/.netrc.
        self._proxies = getproxies()
        self._direct = self._session(guarded=public_only)
        self._proxied = self._session(guarded=False)  # a proxy is often on the private network

    async def close(self) -> None:
        await self._direct.close()
        await self._proxied.close()

    async def get(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        wanted: Callable[[str], bool] = lambda content_type: True,
        limit: int = PAGE_BYTES,
    ) -> Response:
        """A body past `limit` bytes, counted after decompression, is cut there and marked too large."""
        try:
            async with asyncio.timeout(self._options.timeout):
                return await self._get(url, headers, wanted, limit)
        except TimeoutError:
            return Response(reason=Reason.TIMEOUT, detail=f"after {self._options.timeout:g} s")
        except aiohttp.ClientConnectorCertificateError as error:
            return Response(reason=Reason.CERTIFICATE, detail=str(error.certificate_error))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            if getattr(error, "errno", None) == REFUSED_AS_PRIVATE:
                return Response(reason=Reason.PRIVATE)
            return Response(reason=Reason.CONNECTION, detail=_describe(error))
        except InputError:
            return Response(reason=Reason.CONNECTION, detail="the answer was malformed or cut short")
        except ValueError:
            return Response(reason=Reason.BAD_URL)

    async def _get(
        self, url: str, headers: dict[str, str] | None, wanted: Callable[[str], bool], limit: int
    ) -> Response:
        address = URL(url, encoded=True)  # as it is, or the escapes of GBK sites would be altered
        proxy = self._proxy_for(address)
        if proxy and self._public_only:
            found = await asyncio.to_thread(addresses_of, address.raw_host or "")
            if not all(map(is_public, found)):
                return Response(reason=Reason.PRIVATE)
        session = self._proxied if proxy else self._direct
        secrets = dict(login.headers) if (login := self._logins.of(url)) else {}
        if cookies := self.cookies.header_for(url):
            secrets["Cookie"] = cookies
        request = session.get(address, headers=secrets | (headers or {}), proxy=proxy, allow_redirects=False)
        async with request as answer:
            self.cookies.keep(url, answer)
            # Secrets stop here, so that nothing further on can store or print them.
            shown = [(str(k), v) for k, v in answer.headers.items() if k.title() not in (*_SECRET, *secrets)]
            response = Response(answer.status, shown, cookies_hash=hash(cookies))
            if answer.status in _REDIRECTS and (location := response.header("location")):
                escaped = quote(location, string.punctuation, errors="surrogateescape")
                response.location = normalise_url(join_url(url, escaped))
            elif answer.status == 304 and headers:
                pass
            elif not 200 <= answer.status < 300:
                other = Reason.SERVER_ERROR if answer.status >= 500 else Reason.DENIED
                response.reason = _STATUS_REASONS.get(answer.status, other)
                response.detail = f"HTTP {answer.status}"
            elif not wanted(response.content_type):
                response.reason, response.detail = Reason.NOT_HTML, answer.content_type
            else:
                sent = await _read(answer.content, limit)
                response.body = decompress(sent, response.header("content-encoding"), limit)
                if max(len(sent), len(response.body)) > limit:
                    response.reason, response.detail = Reason.TOO_LARGE, f"over {limit / MEGABYTE:g} MB"
            return response

    def _proxy_for(self, address: URL) -> str | None:
        proxy = self._proxies.get(address.scheme) or self._proxies.get("all")
        if not proxy or proxy_bypass(address.raw_authority):
            return None
        return proxy if "://" in proxy else "http://" + proxy

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        contact = f"; +{self._options.contact}" if self._options.contact else ""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,  # the crawl bounds the sites under way, and the requests to each
                keepalive_timeout=3,  # or a list of many hosts would run out of sockets
                resolver=aiohttp.ThreadedResolver(),
                socket_factory=public_socket if guarded else None,
            ),
            headers={
                "Accept-Encoding": ACCEPTED,
                "User-Agent": f"{ROBOT_NAME}/{version('pagekin')} (crawler{contact})",
                "Accept": "text/html,application/xhtml+xml,*/*;q=0.5",
            },
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(),
            max_field_size=1 << 16,  # security policies make long headers
        )


async def _read(content: aiohttp.StreamReader, limit: int) -> bytes:
    chunks, size = [], 0
    while size <= limit and (chunk := await content.readany()):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def _describe(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return f"no address was found for {error.host}"
    if isinstance(error, aiohttp.ClientHttpProxyError):  # its text would show the proxy's password
        return f"the proxy answered HTTP {error.status}"
    if isinstance(error, aiohttp.InvalidURL):
        return "the address of the site or the proxy is invalid"
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, ConnectionError):
        return f"{error.host} port {error.port}: {os.strerror(error.errno or 0)}"
    if isinstance(error, (aiohttp.ClientResponseError, aiohttp.ClientPayloadError)):
        return "the answer was malformed or cut short"
    return str(error) or type(error).__name__
