"""Fetches politely on an event loop in a thread of its own, so callers need no loop and may have one."""

import asyncio
import threading
from collections import defaultdict
from concurrent.futures import Future
from functools import partial

from pagekin.crawler.fetch.client import Client
from pagekin.crawler.fetch.robots import ROBOTS_BYTES, Robots, read_robots
from pagekin.crawler.fetch.throttle import Throttle
from pagekin.crawler.frontier.scope import origin_of, site_key
from pagekin.crawler.frontier.sitemaps import may_be_sitemap
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reading import is_html
from pagekin.crawler.visit import Kind, Response, Visit


class Fetcher:
    def __init__(self, options: CrawlOptions, public_only: bool) -> None:
        self._throttles: dict[str, Throttle] = defaultdict(lambda: Throttle(options.delay))
        self._robots: dict[str, asyncio.Task[Robots]] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fetcher", daemon=True)
        self._thread.start()

        async def connect() -> Client:
            return Client(options, public_only)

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
        robots = await self._robots_of(origin_of(visit.url))
        if refusal := robots.refusal(visit.url):
            return refusal
        conditions = {"If-None-Match": visit.etag, "If-Modified-Since": visit.modified}
        headers = {name: value for name, value in conditions.items() if value}

        def wanted(content_type: str) -> bool:
            return is_html(content_type) or may_be_sitemap(visit, content_type)

        throttle = self._throttles[site_key(visit.url)]
        send = partial(self._client.get, visit.url, headers, wanted)
        response = await throttle.request(send)
        if response.location == visit.url and response.header("set-cookie"):
            response = await throttle.request(send)
        if visit.kind is Kind.SEED:
            response.sitemaps = robots.sitemaps
        return response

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
