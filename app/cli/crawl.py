"""The `crawl` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, note, progress, say, stored_counts, table
from pagekin.crawler.options import CrawlOptions
from pagekin.crawler.reasons import Reason

if TYPE_CHECKING:
    from pagekin.crawl.result import Crawled

_DEFAULTS = CrawlOptions()
_FAULTS_SHOWN = 20


def _scope(*names: str, help: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Scope")


@o.reads_inputs
def crawl(
    coll: o.Coll,
    reading: o.Reading,
    urls: Annotated[
        list[str] | None,
        Argument(
            metavar="[URL]...", help="The pages to start from. Leave them out to resume earlier crawls."
        ),
    ] = None,
    listed: Annotated[
        str | None,
        Option(
            "--from", metavar="FILE", help="Fetch only the URLs in this list or table, and keep their labels."
        ),
    ] = None,
    max_pages: Annotated[int | None, Option(help="Stop this run once it has stored this many pages.")] = None,
    max_seconds: Annotated[float | None, Option(help="Stop this run after this many seconds.")] = None,
    delay: Annotated[
        float, Option(help="Wait this many seconds between requests to one site.")
    ] = _DEFAULTS.delay,
    timeout: Annotated[float, Option(help="Give up a request after this many seconds.")] = _DEFAULTS.timeout,
    contact: Annotated[str, Option(help="Tell sites your URL or email address, in the user agent.")] = "",
    login: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Send the cookies and headers in this file: a browser's cookies.txt, or lines such as "
            "'https://example.com Cookie: id=1'. The variable PAGEKIN_LOGIN can hold the same lines.",
        ),
    ] = None,
    refresh: Annotated[
        bool,
        Option("--refresh", help="Fetch the stored pages again, to find those that have changed or gone."),
    ] = False,
    accept_changes: o.AcceptChanges = False,
    focus: Annotated[
        str | None,
        Option(
            metavar="CATEGORY", help="First follow the links of pages that the model puts in this category."
        ),
    ] = None,
    warc: Annotated[Path | None, Option(help="Append the responses to a .warc or .warc.gz file.")] = None,
    depth: Annotated[int | None, _scope(help="Go at most this many links away from a start page.")] = None,
    include: Annotated[
        list[str] | None, _scope(metavar="REGEX", help="Follow only links that match. Can be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, _scope(metavar="REGEX", help="Fetch no URL that matches. Can be repeated.")
    ] = None,
    allow_site: Annotated[
        list[str] | None,
        _scope(metavar="HOST", help="Also follow links to this site; * matches anything. Can be repeated."),
    ] = None,
    sitemaps: Annotated[
        bool | None, _scope(help="Read the site's sitemaps. This is the default, unless --depth is given.")
    ] = None,
    follow_traps: Annotated[
        bool,
        _scope("--follow-traps", help="Also follow links that seem to have no end, such as a calendar's."),
    ] = False,
    allow_private: Annotated[
        bool, _scope("--allow-private", help="Let a crawl of public sites connect to private addresses too.")
    ] = False,
    segmenter: o.Segmenter = None,
    dictionary: o.Dictionary = None,
    stop_words: o.StopWords = None,
    jobs: o.Jobs = None,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Fetch a site's pages politely, making the collection if it is new. Run it again to resume."""
    with progress("Crawling") as report:
        pages = o.collection(
            coll, segmenter=segmenter, dictionary=dictionary, stop_words=stop_words, progress=report
        ).in_scheme(scheme)
        try:
            result = pages.crawl(
                urls or (),
                listed=listed,
                reading=reading,
                max_pages=max_pages,
                max_seconds=max_seconds,
                delay=delay,
                timeout=timeout,
                contact=contact,
                login=login,
                refresh=refresh,
                accept_changes=accept_changes,
                focus=focus,
                warc=warc,
                depth=depth,
                include=include or (),
                exclude=exclude or (),
                allow_sites=allow_site or (),
                sitemaps=sitemaps,
                follow_traps=follow_traps,
                allow_private=allow_private,
                jobs=jobs,
            )
        except KeyboardInterrupt:
            note("Stopped. The same command resumes the crawl.")
            raise
    faults = [skip for skip in result.skips if skip.failed]
    for skip in faults[:_FAULTS_SHOWN]:
        note(f"Skipped {skip.place}: {skip.reason}")
    if len(faults) > _FAULTS_SHOWN:
        note(f"{result.failed - _FAULTS_SHOWN:,} more failed. --json lists the first thousand.")
    if json:
        emit(result)
    else:
        _summarise(result)
    for line in (*result.notes, *result.advice):
        note(line)
    if result.failure:
        raise typer.Exit(1)


def _summarise(result: "Crawled") -> None:
    say(stored_counts(result))
    if result.reasons:
        reasons = sorted(result.reasons.items(), key=lambda item: -item[1])
        table(["URLs", "not stored"], [(count, Reason(reason).phrase) for reason, count in reasons])
    if result.queued:
        limit = f"Stopped at --{result.stopped.replace('_', '-')}. " if result.stopped else ""
        say(f"{limit}{counted(result.queued, 'URL')} left; the same command goes on.")
