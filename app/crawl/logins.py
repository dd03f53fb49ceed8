"""Remembers which sites of a crawl need a login. Without it, a run would store their login page."""

from pagekin.crawl.result import Crawled
from pagekin.crawler.fetch.logins import VARIABLE, Logins
from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.scope import Scope, site_key
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.visit import Visit


def logins_for(
    frontier: Frontier,
    scope: Scope,
    visits: list[Visit],
    given: Logins,
    options: CrawlOptions,
    result: Crawled,
) -> Logins | None:
    """The logins that this crawl may send. None if it lacks one that it had before, and so must not run."""
    urls = [*(visit.url for visit in visits), *frontier.named_urls()]
    logins = given.for_crawl(urls)
    if missing := sorted(set(frontier.notes.get("logins", ())) - logins.by_site.keys()):
        result.failure = True
        result.advice.append(
            f"The crawl of {', '.join(missing)} was skipped, because it needs a login. Give the cookies or "
            f"headers with --login or in {VARIABLE}. If none is needed any more, give the site's address "
            "alone there."
        )
        return None
    named = set(map(site_key, urls)) if logins.by_site else set()
    own = {site: login for site, login in logins.by_site.items() if site in named or scope.has_site(site)}
    frontier.note(logins=[site for site, login in own.items() if login])
    if visits and options.login and not own:
        result.advice.append(
            "No login was sent, because the file given to --login has none for this crawl's sites, or its "
            "cookies have expired."
        )
    return Logins(own)
