"""How fast one site is asked: its delay, its Retry-After, and backing off when it fails."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from pagekin.core.dates import retry_after
from pagekin.crawler.reasons import SITE_TROUBLE, WORTH_RETRYING, Reason
from pagekin.crawler.visit import Response

ATTEMPTS = 3
CONNECTIONS_WITHOUT_DELAY = 4
FIRST_BACKOFF = 0.25  # seconds, or the delay if that is longer
LONGEST_WAIT = 300  # seconds; a site that asks for more is left for a later run
FAILURES_IN_A_ROW = 8  # URLs, after which the site is left for a later run


class Throttle:
    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.given_up = ""  # why, once the site is left for a later run
        self._connections = asyncio.Semaphore(CONNECTIONS_WITHOUT_DELAY)
        self._turn = asyncio.Lock()
        self._last_start = self._paused_until = -math.inf
        self._failures = 0

    def slow_to(self, delay: float) -> None:
        if delay > max(LONGEST_WAIT, self.delay):
            self.given_up = f"its robots.txt asks for {delay:g} s between requests; --delay can grant that"
        self.delay = max(self.delay, delay)

    async def request(self, send: Callable[[], Awaitable[Response]]) -> Response:
        """Sends in turn, and again after a failure that may pass."""
        async with self._connections:
            for attempt in range(ATTEMPTS):
                response = await self._in_turn(send, attempt)
                if response.reason not in WORTH_RETRYING or self.given_up:
                    break
        self._failures = self._failures + 1 if response.reason in SITE_TROUBLE else 0
        if self._failures >= FAILURES_IN_A_ROW and not self.given_up:
            self.given_up = f"{FAILURES_IN_A_ROW} URLs in a row failed"
        return response

    async def _in_turn(self, send: Callable[[], Awaitable[Response]], attempt: int) -> Response:
        async with self._turn:
            while not self.given_up and (wait := self._next_start() - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if self.given_up:
                return Response(reason=Reason.BUSY, detail=self.given_up)
            self._last_start = time.monotonic()
            if self.delay:  # one request at a time, so that a slow server is asked more slowly
                return self._back_off(await send(), attempt)
        return self._back_off(await send(), attempt)

    def _next_start(self) -> float:
        return max(self._last_start + self.delay, self._paused_until)

    def _back_off(self, response: Response, attempt: int) -> Response:
        if response.reason in WORTH_RETRYING:
            asked = retry_after(response.header("retry-after"), response.header("date"))
            if asked > LONGEST_WAIT:
                self.given_up = f"it asks for a pause of {asked:.0f} s"
            backoff = max(self.delay, FIRST_BACKOFF) * 2**attempt
            self._paused_until = max(self._paused_until, time.monotonic() + max(asked, backoff))
        return response
