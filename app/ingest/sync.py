"""`add --sync`: retires the pages that an input held before and holds no longer."""

import os
from collections.abc import Iterable
from pathlib import Path

from pagekin.core.errors import UsageError
from pagekin.core.page import Page, Record
from pagekin.corpora.options import DEFAULT_OPTIONS
from pagekin.corpora.source import Source
from pagekin.indexer.catalog.pages import Pages, Retired
from pagekin.ingest.blocks import Arrival
from pagekin.ingest.brake import Brake, Suspect, Verdict
from pagekin.ingest.inputs import Inputs
from pagekin.ingest.retiring import retire, successors
from pagekin.ingest.storing import Ingest


def mirrors_of(inputs: Inputs) -> list[str]:
    """Where each input lies, as the sources of its pages begin."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    if isinstance(paths, list | tuple) and all(isinstance(path, str | os.PathLike) for path in paths):
        mirrors = [Source.of_input(Path(path), DEFAULT_OPTIONS).address for path in paths]
        if all(mirrors):
            return list(dict.fromkeys(mirrors))
    raise UsageError("--sync compares a file or folder with what it held before. Give the paths of some.")


class Sync:
    def __init__(self, mirrors: list[str], accept_changes: bool, pages: Pages) -> None:
        self.brake = Brake(accept_changes)
        self._before = {mirror: pages.from_source(mirror) for mirror in mirrors}
        self._sources: dict[str, str] = {}  # of the pages that were read, by id

    def screen(self, arrival: Arrival, old: Page, new: Page) -> bool:
        within = (own for own in self._before if f"{arrival.source}/".startswith(own.rstrip("/") + "/"))
        return self.brake.screen(next(within, arrival.source), old, new, arrival)

    def see(self, records: Iterable[Record]) -> None:
        self._sources.update((record.page.id, record.source) for record in records)

    def finish(self, ingest: Ingest) -> None:
        store, result, brake = ingest.store, ingest.result, self.brake
        before = self._before
        missing = {
            page: key for own in before.values() for page, key in own.items() if page not in self._sources
        }
        if missing and result.failed and not brake.accept_changes:
            result.held_back += len(missing)
            result.notes.append(
                f"{len(missing):,} pages were not found. They stay, since part of the input could not be "
                "read. Mend it, or give --accept-changes."
            )
            missing = {}
        moves, held = successors(store, list(missing.values())), set()
        for mirror, own in before.items():
            for page in own.keys() & missing.keys():
                brake.suspects[page] = Suspect(mirror, moves.get(missing[page]))
        for mirror, suspects in brake.by_site().items():
            others = len(before.get(mirror, {}).keys() - set(suspects))
            if (judgement := brake.judge(suspects, others, is_whole=True)).verdict is Verdict.REFUSE:
                held.update(judgement.held)
                result.notes.append(judgement.explained(mirror))
        result.held_back += len(held)
        ingest.release(brake.released(held))
        gone = [key for page, key in missing.items() if page not in held]
        retire(
            store,
            dict.fromkeys(gone, Retired.GONE),
            {key: moves[key] for key in gone if key in moves},
            result,
        )
        if not result.failed:  # a page that has passed from one input to another belongs to the new one
            store.catalog.pages.set_sources(self._sources)
