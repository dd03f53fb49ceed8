"""Says why a crawl found so little, and what to try."""

from collections import Counter

from pagekin.crawler.frontier.frontier import Frontier
from pagekin.crawler.frontier.scope import site_key
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import FAULTS, Reason, explain
from pagekin.crawler.visit import Kind

FEW_PAGES = 5
_LATER = "Run the same command later to try again."
_REMEDIES = {
    Reason.OFF_SITE: "To crawl there too, add --allow-site {site}.",
    Reason.EXCLUDED: "The patterns must also let through the pages that link to the ones you want.",
    Reason.ROBOTS: "Ask the site's owner to allow the user agent pagekin.",
    Reason.ROBOTS_DOWN: f"Until robots.txt answers, nothing on the site may be fetched. {_LATER}",
    Reason.NOINDEX: "The site asks not to be indexed.",
    Reason.PRIVATE: "If you trust every site of this crawl, add --allow-private.",
    Reason.CERTIFICATE: "If the site has its own certificate authority, name its file in SSL_CERT_FILE.",
    Reason.CONNECTION: f"Check the address, the network and the proxy variables. {_LATER}",
    Reason.TIMEOUT: "Try a longer --timeout.",
    Reason.BUSY: f"Try a longer --delay. {_LATER}",
    Reason.SERVER_ERROR: _LATER,
    Reason.DENIED: "If the site needs a login, give or renew it with --login. Or it may refuse robots.",
    Reason.GONE: "Check the address.",
    Reason.REDIRECT_LOOP: "Open it in a browser, and start from the address where that ends.",
    Reason.TRAP: "If these are real pages, add --follow-traps with --max-pages.",
}
_SCRIPTS = (
    "The start page has scripts and no links to follow: its menus may be made by JavaScript, which pagekin "
    "does not run. Start from the site's sitemap, or give a list of its URLs with --from."
)
_NO_LINKS = "No link led to a further page. Start from a page with links, or list the URLs with --from."


def diagnose(frontier: Frontier, options: CrawlOptions) -> tuple[list[str], bool]:
    """Advice on a crawl that has nothing left to fetch, and whether it ran dry."""
    seeds, linked, listed = (frontier.count_stored(kind) for kind in (Kind.SEED, Kind.LINK, Kind.LISTED))
    few = seeds + linked <= FEW_PAGES and not listed
    counts: Counter[Reason] = Counter()
    examples: dict[Reason, tuple[str, str]] = {}
    for url, kind, reason, detail in frontier.left_out(this_run=False):
        if few or kind is not Kind.LINK or reason is Reason.TRAP:
            counts[reason] += 1
            examples.setdefault(reason, (url, detail))
    if seeds and options.depth == 0:
        return [], False
    advice = []
    for reason, count in counts.most_common():
        if remedy := _REMEDIES.get(reason):
            url, detail = examples[reason]
            which = url if count == 1 else f"{url} and {count - 1:,} more"
            advice.append(f"{which}: {explain(reason, detail)} {remedy.format(site=site_key(url))}")
    if not few or linked:
        return advice, False
    scripted = bool(frontier.notes.get("scripts"))
    if scripted or (seeds and not advice):
        advice.append(_SCRIPTS if scripted else _NO_LINKS)
    blocked = counts.keys() & (FAULTS | {Reason.ROBOTS, Reason.OFF_SITE, Reason.EXCLUDED, Reason.NOINDEX})
    return advice, not seeds or scripted or bool(blocked)
