"""Fetches politely on an event loop in a thread of its own, so callers need no loop and may have one."""

import asyncio
import threading
from collections import Counter, defaultdict
from concurrent.futures import Future
from functools import partial

from pagekin.core.limits import PAGE_BYTES
from pagekin.crawler.content_types import is_worth_reading
from pagekin.crawler.fetch.client import Client
from pagekin.crawler.fetch.logins import Logins
from pagekin.crawler.fetch.robots import ROBOTS_BYTES, Robots, read_robots
from pagekin.crawler.fetch.throttle import Throttle
from pagekin.crawler.frontier.scope import Scope, origin_of, site_key
from pagekin.crawler.frontier.sitemaps import SITEMAP_BYTES
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Kind, Response, Visit

_COOKIE_CHECK_HOPS = 4
_LOOK_AHEADS = 20  # a site whose redirects led nowhere back so often has no cookie check
_KEPT_AHEAD = 100


class Fetcher:
    def __init__(self, options: CrawlOptions, scope: Scope, public_only: bool, logins: Logins) -> None:
        self._scope, self._logins = scope, logins
        self._look_aheads: Counter[str] = Counter()  # by site, since the last that passed a cookie check
        self._fetched_ahead: dict[str, Response] = {}
        self._throttles: dict[str, Throttle] = defaultdict(lambda: Throttle(options.delay))
        self._robots: dict[str, asyncio.Task[Robots]] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fetcher", daemon=True)
        self._thread.start()

        async def connect() -> Client:
            return Client(options, public_only, logins)

        self._client = asyncio.run_coroutine_threadsafe(connect(), self._loop).result()

    def submit(self, visit: Visit) -> Future[Response]:
        return asyncio.run_coroutine_threadsafe(self._fetch(visit), self._loop)

    def given_up(self, site: str) -> str:
        """Why the site is left for a later run; empty if it is not."""
        throttle = self._throttles.get(site)
        return throttle.given_up if throttle else ""

    def close(self) -> None:
        """Abandons the requests under way."""
        asyncio.run_coroutine_threadsafe(self._finish(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _finish(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._client.close()

    async def _fetch(self, visit: Visit) -> Response:
        response = self._fetched_ahead.pop(visit.url, None) or await self._get(visit)
        if response.location and await self._passes_cookie_check(visit, response):
            response = await self._get(visit)
        if visit.kind is Kind.SEED:
            response.sitemaps = (await self._robots_of(origin_of(visit.url))).sitemaps
        return response

    async def _get(self, visit: Visit) -> Response:
        if self._logins.would_end(visit.url):
            return Response(reason=Reason.LOGOUT)
        robots = await self._robots_of(origin_of(visit.url))
        if refusal := robots.refusal(visit.url):
            return refusal
        conditions = {"If-None-Match": visit.etag, "If-Modified-Since": visit.modified}
        headers = {name: value for name, value in conditions.items() if value}
        limit = SITEMAP_BYTES if visit.kind in (Kind.SEED, Kind.SITEMAP) else PAGE_BYTES
        send = partial(
            self._client.get, visit.url, headers, partial(is_worth_reading, kind=visit.kind), limit
        )
        return await self._throttles[site_key(visit.url)].request(send)

    async def _passes_cookie_check(self, visit: Visit, response: Response) -> bool:
        """Whether the URL is worth asking for again, since its redirect has brought new cookies.

        The frontier visits a URL once, so it would take a way back through a cookie check for a loop. The
        redirects are therefore followed here, and their answers kept until the frontier asks for them.
        """
        site, cookies, last = site_key(visit.url), self._client.cookies, response
        ahead: dict[str, Response] = {}
        if self._look_aheads[site] < _LOOK_AHEADS and not response.is_permanent:
            while last.location not in ("", visit.url, *ahead) and len(ahead) < _COOKIE_CHECK_HOPS:
                onward = Visit(
                    last.location, visit.kind, visit.depth, redirects=visit.redirects + len(ahead) + 1
                )
                if self._scope.refusal(onward):
                    break
                last = ahead[onward.url] = self._fetched_ahead.get(onward.url) or await self._get(onward)
            self._look_aheads[site] += bool(ahead)
        # A check leads back here, or else on to a page of its own choosing.
        may_be_check = last.location == visit.url or any(hop.location for hop in ahead.values())
        if may_be_check and hash(cookies.header_for(visit.url)) != response.cookies_hash:
            self._look_aheads[site] = 0
            return True
        self._fetched_ahead |= ahead
        while len(self._fetched_ahead) > _KEPT_AHEAD:
            del self._fetched_ahead[next(iter(self._fetched_ahead))]
        return False

    async def _robots_of(self, origin: str) -> Robots:
        task = self._robots.get(origin)
        if task is None or (task.done() and task.result().expired):
            task = self._robots[origin] = asyncio.create_task(self._read_robots(origin))
        return await asyncio.shield(task)

    async def _read_robots(self, origin: str) -> Robots:
        async def get(url: str) -> Response:
            return await self._throttles[site_key(url)].request(
                partial(self._client.get, url, limit=ROBOTS_BYTES)
            )

        robots = await read_robots(origin, get)
        self._throttles[site_key(origin)].slow_to(robots.delay)
        return robots
