"""The methods of `Collection` that crawl."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from pagekin.collection.base import Base, Names, as_list, read_inputs
from pagekin.core.errors import UsageError
from pagekin.crawler.options import DELAY, TIMEOUT, CrawlOptions
from pagekin.store.outputs import output_path

if TYPE_CHECKING:
    from pagekin.corpora.options import Reading
    from pagekin.crawl.result import Crawled
    from pagekin.ingest.inputs import Inputs


class CrawlMethods(Base):
    def crawl(
        self,
        urls: Names = (),
        *,
        listed: Inputs | None = None,
        reading: Reading | None = None,
        max_pages: int | None = None,
        max_seconds: float | None = None,
        depth: int | None = None,
        include: Names = (),
        exclude: Names = (),
        allow_sites: Names = (),
        sitemaps: bool | None = None,
        follow_traps: bool = False,
        allow_private: bool = False,
        public_only: bool = False,
        delay: float = DELAY,
        timeout: float = TIMEOUT,
        contact: str = "",
        refresh: bool = False,
        accept_changes: bool = False,
        focus: str | None = None,
        warc: str | os.PathLike[str] | None = None,
        login: str | os.PathLike[str] | None = None,
        jobs: int | None = None,
        scheme: str | None = None,
    ) -> Crawled:
        """Crawls from `urls` and fetches the `listed` ones; with neither, resumes the earlier crawls."""
        from pagekin.crawl.crawl import crawl, seeds_from

        seeds = seeds_from(as_list(urls))
        options = CrawlOptions(
            max_pages=max_pages,
            max_seconds=max_seconds,
            depth=depth,
            include=tuple(as_list(include)),
            exclude=tuple(as_list(exclude)),
            allow_sites=tuple(as_list(allow_sites)),
            sitemaps=sitemaps,
            follow_traps=follow_traps,
            allow_private=allow_private,
            public_only=public_only,
            delay=delay,
            timeout=timeout,
            contact=contact,
            refresh=refresh,
            accept_changes=accept_changes,
            focus=focus,
            warc=output_path(warc) if warc else None,
            login=Path(login) if login else None,
            jobs=jobs,
        )
        rows = (
            []
            if listed is None
            else list(
                read_inputs(listed, reading or {}, require_text=False, schemes=self._label_columns(scheme))
            )
        )
        if listed is not None and not rows:
            raise UsageError("The list holds no URLs. Give one a line, or a column of them.")
        if (seeds or rows) and not options.focus:
            self.store.create(self._analysis)
        return crawl(self._store(scheme, create=True), seeds, options, rows, self.progress)

    def crawl_backlog(self) -> int:
        """How many URLs the earlier crawls have yet to visit."""
        from pagekin.crawler.frontier.frontier import count_backlog

        return count_backlog(self.store.catalog.db)
