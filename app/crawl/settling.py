"""Ends a run: judges what the brake holds, then retires the pages that have gone or moved."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from pagekin.crawl.result import Crawled
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.scope import site_key
from pagekin.crawler.frontier.suspects import Suspects
from pagekin.crawler.reasons import Reason
from pagekin.crawler.visit import Outcome
from pagekin.indexer.catalog.pages import Pages, Retired, Stored
from pagekin.ingest.brake import CROWD, Brake, Suspect, Verdict, are_too_many
from pagekin.ingest.retiring import successors
from pagekin.store.store import Store

LOSSES = {Reason.GONE: Retired.GONE, Reason.NOINDEX: Retired.NOINDEX}


class Departures(NamedTuple):
    fates: dict[int, Retired]
    moves: dict[int, int]


def judge(
    store: Store,
    frontier: Frontier,
    visits: Suspects,
    brake: Brake,
    outcomes: Mapping[str, Outcome],
    result: Crawled,
) -> tuple[set[str], Departures]:
    """The URLs of the suspects that stay as they are, and the vanished pages that may go."""
    stored = store.catalog.pages.stored(outcomes)
    lost: dict[int, Retired] = {}
    for url, outcome in outcomes.items():
        end = (frontier.destination(url) or url) if outcome.target else url
        reason = outcomes[end].reason if end in outcomes else frontier.reason_for(end)
        if reason in LOSSES and url in stored:
            lost[stored[url].key] = LOSSES[reason]
        elif outcome.target:
            brake.suspects[url] = Suspect(site_key(url), end)
    moves = successors(store, list(lost))
    for url, page in stored.items():
        if page.key in lost:
            brake.suspects[url] = Suspect(site_key(url), moves.get(page.key))
    held, waiting, evidence = set(), [], visits.evidence() if brake.suspects else {}
    for site, suspects in brake.by_site().items():
        judgement = brake.judge(suspects, *evidence.get(site, (0, True)))
        if judgement.verdict is not Verdict.APPLY:
            held.update(judgement.held)
            result.advice.append(judgement.explained(site))
        if judgement.verdict is Verdict.WAIT:
            waiting.append(site)
        elif judgement.verdict is Verdict.REFUSE:
            result.failure = True
            with store.catalog.db.write():
                visits.disregard(judgement.held)
    with store.catalog.db.write():
        visits.leave_undecided(waiting)
    result.held_back += len(held)
    for site, failed, visited in visits.unanswered():
        if are_too_many(failed, visited):
            result.failure = True
            result.advice.append(
                f"{failed:,} of {visited:,} pages of {site} gave an error or a temporary redirect, and stay "
                "as they are. The site may be down, or its login may have expired."
            )
    kept = {stored[url].key for url in held if url in stored}
    fates = {key: why for key, why in lost.items() if key not in kept}
    return held, Departures(fates, {key: moves[key] for key in fates if key in moves})


def redirected(
    pages: Pages, frontier: Frontier, moved: list[str], may_retire: Callable[[Stored], bool]
) -> Departures:
    """What becomes of the live pages at URLs that have moved for good to a stored page."""
    ends = {url: frontier.destination(url) or url for url in moved}
    stored = pages.stored({*ends, *ends.values()})
    pairs = {
        stored[url].key: stored[end].key
        for url, end in ends.items()
        if url in stored and may_retire(stored[url])
    }
    crowds = Counter(pairs.values())  # where many pages lead is a home page, and takes none of their labels
    moves = {old: new for old, new in pairs.items() if crowds[new] < CROWD}
    return Departures(dict.fromkeys(pairs, Retired.GONE), moves)
