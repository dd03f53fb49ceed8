"""The cookies that sites set. They last for one run, and are kept in memory only."""

from collections import defaultdict

from aiohttp import ClientResponse, CookieJar
from yarl import URL

from pagekin.crawler.fetch.logins import Logins
from pagekin.crawler.frontier.scope import site_key


class Cookies:
    def __init__(self, logins: Logins) -> None:
        self._logins = logins
        # `unsafe` only lets a site on an IP address set cookies.
        self._jars: dict[str, CookieJar] = defaultdict(lambda: CookieJar(unsafe=True, quote_cookie=False))
        self._quoted: dict[str, str] = {}  # the jar drops quotes, but a site wants back just what it set

    def header_for(self, url: str) -> str:
        login = self._logins.of(url)
        cookies = login.cookies_for(url) if login else {}
        for name, cookie in self._jar(url).filter_cookies(URL(url, encoded=True)).items():
            cookies[name] = self._quoted.get(f"{name}={cookie.value}", cookie.value)
        return "; ".join(f"{name}={value}" for name, value in cookies.items())

    def keep(self, url: str, answer: ClientResponse) -> None:
        if cookies := answer.cookies:
            self._jar(url).update_cookies(cookies, answer.url)
            for name, cookie in cookies.items():
                if cookie.coded_value.startswith('"'):
                    self._quoted[f"{name}={cookie.value}"] = cookie.coded_value

    def _jar(self, url: str) -> CookieJar:
        """A login has its own: a shared jar would send a renewed session to other ports and over http."""
        return self._jars[site_key(url) if self._logins.of(url) else ""]
