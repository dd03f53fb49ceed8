"""The `search`, `complete`, `synonyms` and `similar` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, names, one_line, say, table
from pagekin.core.facets import facet_choices

if TYPE_CHECKING:
    from pagekin.indexer.search.results import Hit

_FACET_VALUES = 12


def search(
    coll: o.Coll,
    query: Annotated[
        list[str] | None,
        Argument(help='Words or a question. It may hold "phrases", OR, -word, title:, site: and category:.'),
    ] = None,
    match: Annotated[
        str,
        Option(
            help="auto adds the best partial matches when few pages hold every word, and corrects typos. "
            "all lists only pages with every word as typed, and any lists every page with one of them."
        ),
    ] = "auto",
    plain: Annotated[
        bool,
        Option("--plain", help="Read the query as plain text, in which NOT, quotes and dashes do nothing."),
    ] = False,
    categories: o.Categories = None,
    sites: o.Sites = None,
    sources: Annotated[
        list[str] | None,
        Option(
            "--source", help="Keep only pages whose labels are `given`, `predicted`, or a language `model`'s."
        ),
    ] = None,
    facets: Annotated[
        list[str] | None,
        Option(
            "--facet",
            metavar="NAME[=VALUE]",
            help="Count the pages by date or by a field of their meta. With a value, keep only the pages "
            "that have it. Can be repeated.",
        ),
    ] = None,
    after: Annotated[
        str | None, Option(metavar="DATE", help="Keep only pages from this year, month or day onwards.")
    ] = None,
    before: Annotated[
        str | None,
        Option(metavar="DATE", help="Keep only pages that are older than this year, month or day."),
    ] = None,
    sort: Annotated[str, Option(help="Order the hits by relevance, date or confidence.")] = "relevance",
    limit: o.Limit = 10,
    offset: Annotated[int, Option(min=0, help="Skip this many hits, to see the next ones.")] = 0,
    fold: Annotated[bool, Option(help="Show near-copies as one hit.")] = True,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """Search the pages, with counts by category and site. Without a query, it lists them all."""
    found = (
        o.collection(coll)
        .in_scheme(scheme)
        .search(
            " ".join(query or ()),
            match=match,
            plain=plain,
            categories=categories or (),
            sites=sites or (),
            sources=sources or (),
            facets=facet_choices(facets or ()),
            after=after,
            before=before,
            sort=sort,
            limit=limit,
            offset=offset,
            fold=fold,
        )
    )
    if json:
        return emit(found)
    if found.corrected:
        say(f"Showing results for: {one_line(found.corrected)}\n")
    _list(found.hits, offset)
    for name, counts in found.facets.items():
        if counts and name != "source":
            shown = list(counts.items())[:_FACET_VALUES]
            say(one_line(f"{name}: " + ", ".join(f"{value} {count:,}" for value, count in shown)))
    partial = f": {found.full_matches:,} with every word, and {found.total - found.full_matches:,} with some"
    return say(f"{counted(found.total)} found{partial if found.relaxed else ''}.")


def complete(
    coll: o.Coll,
    prefix: Annotated[list[str], Argument(help="The start of a query.")],
    limit: o.Limit = 10,
    json: o.Json = False,
) -> None:
    """Finish the last word of a query with words from the collection."""
    found = o.collection(coll).complete(" ".join(prefix), limit)
    return (
        emit({"completions": found})
        if json
        else table(["query", "pages"], [(c.text, c.pages) for c in found])
    )


def synonyms(
    coll: o.Coll,
    file: Annotated[
        Path | None,
        Argument(help="A text file with lines such as `tv, television`. It replaces the present synonyms."),
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Remove all synonyms.")] = False,
    json: o.Json = False,
) -> None:
    """List the synonyms that searches use, or load them from a file. No rebuild is needed."""
    lines = o.collection(coll).synonyms(file or ([] if clear else None))
    if json:
        return emit({"synonyms": lines})
    return say(
        f"Searches now use {counted(len(lines), 'set')} of synonyms." if file or clear else "\n".join(lines)
    )


def similar(
    coll: o.Coll,
    page: Annotated[str, Argument(metavar="ID", help="A page's id or URL.")],
    limit: o.Limit = 10,
    scheme: o.Scheme = None,
    json: o.Json = False,
) -> None:
    """List the pages nearest to a stored one."""
    hits = o.collection(coll).in_scheme(scheme).similar(page, limit)
    return emit({"hits": hits}) if json else _list(hits, 0)


def _list(hits: "list[Hit]", offset: int) -> None:
    for rank, hit in enumerate(hits, offset + 1):
        labels = names(hit.labels) + (f" {hit.confidence:.0%}" if hit.confidence and hit.labels else "")
        copies = f", {counted(hit.copies, 'duplicate')}" if hit.copies else ""
        notes = f"score {hit.score:.2f}{copies}{', partial match' * hit.partial}"
        labels += ", by a language model" * hit.by_model
        snippet = f"{'…' * hit.cut_before}{hit.snippet}{'…' * hit.cut_after}"
        say(f"{rank}. " + one_line(f"{hit.title or hit.id} [{labels}] ({notes})"))
        say("".join(f"   {one_line(line)}\n" for line in (hit.id if hit.title else "", snippet) if line))
