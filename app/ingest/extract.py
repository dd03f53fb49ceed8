"""`extract`: shows what is read from pages, storing nothing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from pagekin.core.page import Page, Record, Skip
from pagekin.ingest.parsing import parse_with_links, record_size
from pagekin.parallel.workers import in_blocks, map_blocks


@dataclass(slots=True)
class Extracted(Page):
    labels: tuple[str, ...] = ()
    canonical: str = ""
    robots: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


def extract(items: Iterable[Record | Skip], on_skip: Callable[[Skip], None]) -> Iterator[Extracted]:
    for block in map_blocks(_extract_block, in_blocks(items, record_size)):
        for item in block:
            if isinstance(item, Skip):
                on_skip(item)
            else:
                yield item


def _extract_block(items: list[Record | Skip]) -> list[Extracted | Skip]:
    return [item if isinstance(item, Skip) else _extract(item) for item in items]


def _extract(record: Record) -> Extracted | Skip:
    page, parsed = parse_with_links(record, links=True)
    if isinstance(page, Skip):
        return page
    found = Extracted(
        **{name: getattr(page, name) for name in Page.__dataclass_fields__}, labels=record.labels
    )
    if parsed:
        found.canonical, found.robots, found.links = parsed.canonical, sorted(parsed.robots), parsed.links
    return found
