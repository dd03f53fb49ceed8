"""The `search` and `similar` commands."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pagekin.cli import options as o
from pagekin.cli.output import counted, emit, names, one_line, say

if TYPE_CHECKING:
    from pagekin.indexer.search.results import Hit

_FACET_VALUES = 12


def search(
    coll: o.Coll,
    query: Annotated[
        list[str] | None, Argument(help='Words, "phrases", OR, NOT, title:, site:, category:.')
    ] = None,
    categories: o.Categories = None,
    sites: o.Sites = None,
    sources: Annotated[
        list[str] | None, Option("--source", help="Only given, or only predicted, labels.")
    ] = None,
    sort: Annotated[str, Option(help="relevance, date or confidence.")] = "relevance",
    limit: o.Limit = 10,
    offset: Annotated[int, Option(min=0, help="Hits to pass over.")] = 0,
    fold: Annotated[bool, Option(help="Show near-copies as one hit.")] = True,
    json: o.Json = False,
) -> None:
    """Search the pages, with counts by category and site. No query lists them all."""
    found = o.collection(coll).search(
        " ".join(query or ()),
        categories=categories or (),
        sites=sites or (),
        sources=sources or (),
        sort=sort,
        limit=limit,
        offset=offset,
        fold=fold,
    )
    if json:
        return emit(found)
    _list(found.hits, offset)
    for facet in ("category", "site"):
        if counts := list(found.facets[facet].items())[:_FACET_VALUES]:
            say(f"{facet}: " + ", ".join(f"{value} {count:,}" for value, count in counts))
    return say(f"{counted(found.total)} found.")


def similar(
    coll: o.Coll,
    page: Annotated[str, Argument(metavar="ID", help="A page's id or URL.")],
    limit: o.Limit = 10,
    json: o.Json = False,
) -> None:
    """List the pages nearest to a stored one."""
    hits = o.collection(coll).similar(page, limit)
    return emit({"hits": hits}) if json else _list(hits, 0)


def _list(hits: "list[Hit]", offset: int) -> None:
    for rank, hit in enumerate(hits, offset + 1):
        labels = names(hit.labels) + (f" {hit.confidence:.0%}" if hit.confidence and hit.labels else "")
        copies = f", {counted(hit.copies, 'duplicate')}" if hit.copies else ""
        say(f"{rank}. " + one_line(f"{hit.title or hit.id} [{labels}] (score {hit.score:.2f}{copies})"))
        say("".join(f"   {one_line(line)}\n" for line in (hit.id if hit.title else "", hit.snippet) if line))
