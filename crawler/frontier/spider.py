"""Decides what each outcome means for the crawl: whether to keep the page, and where to go next."""

from collections.abc import Callable, Iterable

from pagekin.core.urls import normalise_url
from pagekin.crawler.frontier import traps
from pagekin.crawler.frontier.duplicates import DuplicateFilter
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.scope import Scope, origin_of, site_key
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Kind, Outcome, Visit

_RECENT_LINKS = 200_000
_INDEXED_SITEMAP_PRIORITY = -0.5  # an index may list thousands, so each waits until the pages run out


class Spider:
    def __init__(
        self, frontier: Frontier, scope: Scope, options: CrawlOptions, is_stored: Callable[[str], bool]
    ) -> None:
        self._frontier, self._scope, self._options, self._is_stored = frontier, scope, options, is_stored
        self._texts = DuplicateFilter(frontier)
        # Most links are a site's menus, and this spares the frontier from hearing of them on every page.
        self._recent: dict[str, tuple[int, float, int]] = {}

    def absorb(self, outcome: Outcome) -> None:
        """Safe to repeat, so it may be committed before the page is."""
        visit = outcome.visit
        if outcome.target:
            self._redirect(outcome)
        if outcome.fingerprint:
            self._check_duplicate(outcome)
        elif outcome.reason in (Reason.GONE, Reason.REDIRECT):
            self._texts.forget(visit.url)
        if visit.kind is Kind.SEED and outcome.has_scripts:
            self._frontier.note(scripts=True)
        self.follow(outcome, 0.0)
        self._add_sitemaps(outcome)

    def follow(self, outcome: Outcome, priority: float) -> None:
        """Queues the page's links, or raises the priority of those that are queued."""
        visit, recent = outcome.visit, self._recent
        if visit.kind is Kind.LISTED:
            return
        if len(recent) > _RECENT_LINKS:
            recent.clear()
        depth, visits = visit.depth + 1, []
        is_copy = outcome.reason is Reason.DUPLICATE
        for link in outcome.links:
            trap_score = traps.TRAP_LIMIT if is_copy and traps.may_hold_session(link) else visit.trap_score
            known = recent.get(link)
            if not known or depth < known[0] or priority > known[1] or trap_score < known[2]:
                recent[link] = depth, priority, trap_score
                url = traps.without_tracking(normalise_url(link))
                visits.append(Visit(url, Kind.LINK, depth, priority, trap_score=trap_score))
        self._add(visits)

    def _check_duplicate(self, outcome: Outcome) -> None:
        visit, copies = outcome.visit, 0
        is_new = not self._texts.has_wording(outcome)
        if outcome.page and not is_new and visit.kind is not Kind.LISTED and not self._is_stored(visit.url):
            original, copies = self._texts.count_copy(outcome)
            if original:
                outcome.drop(Reason.DUPLICATE, original)
        if not copies:
            self._texts.remember(outcome)
        outcome.visit = visit._replace(trap_score=traps.trap_score_after(visit, is_new, copies))

    def _redirect(self, outcome: Outcome) -> None:
        visit = outcome.visit
        self._frontier.set_target(visit.url, outcome.target)
        if self._frontier.destination(visit.url) is None:
            outcome.drop(Reason.REDIRECT_LOOP)
        onward = Visit(
            outcome.target, visit.kind, visit.depth, visit.priority, visit.redirects + 1, visit.trap_score
        )
        self._add([onward])

    def _add_sitemaps(self, outcome: Outcome) -> None:
        visit, urls, priority = outcome.visit, outcome.sitemaps, 0.0
        if outcome.reason is Reason.SITEMAP:
            priority = _INDEXED_SITEMAP_PRIORITY
            # Only robots.txt can vouch for a sitemap elsewhere. As links, these are counted and left out.
            foreign = {url for url in urls if not self._is_near(url, visit.url)}
            self._add(Visit(url) for url in sorted(foreign))
            urls = tuple(url for url in urls if url not in foreign)
        elif visit.kind is not Kind.SEED or outcome.target or not self._options.reads_sitemaps:
            return
        elif not urls and (outcome.fingerprint or not outcome.reason):
            urls = (origin_of(visit.url) + "/sitemap.xml",)
        # Nesting counts as redirects do, which ends an endless chain of indexes.
        self._add(Visit(normalise_url(url), Kind.SITEMAP, 0, priority, visit.redirects + 1) for url in urls)

    def _is_near(self, url: str, index_url: str) -> bool:
        return site_key(url) == site_key(index_url) or self._scope.has_site(site_key(url))

    def _add(self, visits: Iterable[Visit]) -> None:
        self._frontier.add(visits, self._scope.refusal)
