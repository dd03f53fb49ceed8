"""Orders a refresh, so that a run with a budget spends it on the pages likeliest to have changed.

Time is counted in runs. A page's rate of change is estimated from what its earlier visits found.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from pagekin.crawler.frontier.frontier import LEADING_PRIORITY, SUSPECT_PRIORITY, Frontier, State
from pagekin.crawler.reasons import TRIED_NEXT_RUN, Reason
from pagekin.crawler.visit import Kind, Outcome

_MEMORY = 0.9  # what a visit keeps of the earlier ones, so that a page can fall quiet
_PRIOR_CHANGES, _PRIOR_RUNS = 0.05, 2.0
_SWEEP_SHARE = 0.15  # of any budget, for the pages that have waited longest, whatever their past
_REVISIT_PRIORITY = -3.0  # plus the urgency, and 1 if a sitemap says so; new pages, at 0, come before all
_FEW_SEEDS = 20  # so many are read on every run, since they lead to the new pages


def urgency(changes: np.ndarray, exposure: np.ndarray, waited: np.ndarray) -> np.ndarray:
    """From 0 to 1. A page was found changed `changes` times in `exposure` runs, and has since `waited`."""
    expected = (changes + _PRIOR_CHANGES) / (exposure + _PRIOR_RUNS) * waited
    by_chance, by_turn = (np.argsort(np.argsort(-own, kind="stable")) + 1 for own in (expected, waited))
    places = np.minimum(by_chance / (1 - _SWEEP_SHARE), by_turn / _SWEEP_SHARE)
    return 1 - places / (places.max(initial=0) + 1)


def start_refresh(frontier: Frontier) -> None:
    """Gives each queued URL that was visited before its place. A round lasts until all have had a turn."""
    frontier.note(round=frontier.notes.get("round") or frontier.run)
    known = f"crawl = ?1 AND state = {State.QUEUED:d} AND visited AND priority < {SUSPECT_PRIORITY}"
    sql = f"SELECT key, changes, exposure, ?2 - visited, outdated FROM frontier WHERE {known} ORDER BY key"
    keys, changes, exposure, waited, outdated = np.fromiter(
        frontier.sql(sql, frontier.run), np.dtype((float, 5))
    ).T
    priorities = _REVISIT_PRIORITY + urgency(changes, exposure, waited) + outdated
    pairs = zip(priorities.tolist(), keys.astype(int).tolist(), strict=True)
    frontier.connection.executemany("UPDATE frontier SET priority = ? WHERE key = ?", pairs)
    frontier.sql(
        f"UPDATE frontier SET priority = ?2 WHERE {known} AND (reason = '{Reason.SITEMAP}' OR kind = ?3)",
        LEADING_PRIORITY,
        Kind.SEED if frontier.count(f"kind = {Kind.SEED:d}") <= _FEW_SEEDS else None,
    )


def end_run(frontier: Frontier) -> None:
    """A refresh that was stopped leaves in the queue only what its round has not yet visited."""
    if first := frontier.notes.get("round"):
        frontier.sql(
            f"UPDATE frontier SET state = {State.VISITED:d} WHERE crawl = ?1 AND state < {State.REFUSED:d}"
            " AND visited >= ?2 AND NOT outdated AND priority < ?3",
            *(first, SUSPECT_PRIORITY),
        )
        frontier.note(round=first if frontier.count_waiting() else None)


def note_visits(frontier: Frontier, outcomes: Iterable[Outcome], changed: Mapping[str, bool]) -> None:
    """`changed` says of each URL that had a stored page whether that is different now."""
    answered = [outcome for outcome in outcomes if outcome.reason not in TRIED_NEXT_RUN]
    # A changed page may have changed at any time since its last visit, so that span counts as one run.
    frontier.connection.executemany(
        f"UPDATE frontier SET outdated = 0, visited = ?3, changes = {_MEMORY} * changes + coalesce(?4, 0),"
        f" exposure = {_MEMORY} * exposure + iif(?4, 1, iif(visited OR ?4 NOT NULL, ?3 - visited, 0))"
        " WHERE crawl = ?1 AND url = ?2",
        [(frontier.crawl, own.visit.url, frontier.run, changed.get(own.visit.url)) for own in answered],
    )
    # A sitemap is compared with what it said before, since its clock may not be ours.
    news = (
        "(visited BETWEEN 1 AND ?2 - 1"
        " AND (lastmod NOT NULL OR ?4 > coalesce((SELECT fetched FROM pages WHERE id = ?3), 0)))"
    )
    frontier.connection.executemany(
        f"UPDATE frontier SET lastmod = ?4, outdated = outdated OR {news},"
        f" priority = priority + ({news} AND priority < {_REVISIT_PRIORITY + 1})"
        " WHERE crawl = ?1 AND url = ?3 AND lastmod IS NOT ?4",
        [(frontier.crawl, frontier.run, *pair) for own in answered for pair in own.lastmods.items()],
    )
