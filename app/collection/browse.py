"""The methods of `Collection` that read pages out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from pagekin.collection.base import Base, Names, as_list
from pagekin.store.outputs import output_path

if TYPE_CHECKING:
    from whoosh.searching import Searcher

    from pagekin.browse.changes import Deleted
    from pagekin.browse.export import PageWithTimes, StoredPage
    from pagekin.indexer.search.results import Completion, Hit, Results


class BrowseMethods(Base):
    def search(
        self,
        query: str = "",
        *,
        match: str = "auto",
        plain: bool = False,
        categories: Names = (),
        sites: Names = (),
        sources: Names = (),
        facets: Mapping[str, Names] | Names = (),
        after: str | date | None = None,
        before: str | date | None = None,
        sort: str = "relevance",
        limit: int = 10,
        offset: int = 0,
        fold: bool = True,
        snippets: bool = True,
        scheme: str | None = None,
    ) -> Results:
        """The pages that match, with counts by category and site. No query lists them all.

        `facets` names more to count, such as "date" or a field of `meta`.
        As a dict, it also gives the values to keep.
        """
        from pagekin.browse.search import search

        named = facets if isinstance(facets, Mapping) else dict.fromkeys(as_list(facets), ())
        return search(
            self._store(scheme),
            query,
            match=match,
            plain=plain,
            categories=as_list(categories),
            sites=as_list(sites),
            sources=as_list(sources),
            facets={name: as_list(values) for name, values in named.items()},
            after=str(after or ""),
            before=str(before or ""),
            sort=sort,
            limit=limit,
            offset=offset,
            fold=fold,
            snippets=snippets,
        )

    def complete(self, prefix: str, limit: int = 10) -> list[Completion]:
        """Ways to finish the last word of a query, those on most pages first."""
        from pagekin.browse.search import complete

        return complete(self.store, prefix, limit)

    def synonyms(self, source: str | os.PathLike[str] | Iterable[str] | None = None) -> list[str]:
        """The synonyms that searches use, one set a line. A file, or a list of lines, replaces them first."""
        from pagekin.browse.synonyms import set_synonyms, synonym_lines

        if source is not None:
            set_synonyms(self.store, source)
        return synonym_lines(self.store)

    def similar(self, page: str, limit: int = 10, *, scheme: str | None = None) -> list[Hit]:
        from pagekin.browse.similar import similar

        return similar(self._store(scheme), page, limit)

    def page(self, page: str, *, scheme: str | None = None) -> PageWithTimes:
        """A stored page by id or URL, with its labels and prediction."""
        from pagekin.browse.export import stored_page

        return stored_page(self._store(scheme), page)

    def meta_facets(self) -> list[str]:
        """The fields of the pages' `meta` that `search` can count and filter by."""
        from pagekin.browse.facets import meta_facet_names
        from pagekin.browse.viewing import viewing

        with viewing(self.store) as view:
            return meta_facet_names(self.store, view)

    def find_words(self, text: str) -> Callable[[str], list[tuple[int, int]]]:
        """A function that gives the places in the text where a word of an explanation stands."""
        from pagekin.indexer.analysis.own_words import OwnWords
        from pagekin.indexer.analysis.words import words_for

        return OwnWords(words_for(self.store.catalog.analysis), text).places

    def page_keys(self, ids: Names) -> dict[str, int]:
        """The permanent number of each page that has one of these ids."""
        return {name: page.key for name, page in self.store.catalog.pages.stored(as_list(ids)).items()}

    def page_ids(self, keys: Sequence[int]) -> dict[int, str]:
        """The id of each page that has one of these numbers."""
        pages = self.store.catalog.pages
        return pages.ids(pages.versions(keys))

    def export(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        format: str | None = None,
        text: bool = False,
        query: str = "",
        categories: Names = (),
        sites: Names = (),
        changed_in: int | None = None,
        since: int | None = None,
        scheme: str | None = None,
    ) -> int:
        """Writes JSON Lines or a table, to standard output if there is no path. Gives the number of pages."""
        from pagekin.browse.changes import changed_since
        from pagekin.browse.export import chosen_keys, export, feed, stored_pages

        store = self._store(scheme)
        keys = chosen_keys(store, query, as_list(categories), as_list(sites), changed_in)
        records = (
            stored_pages(store, keys) if since is None else feed(store, changed_since(store, since, keys))
        )
        return export(
            store, records, output_path(path) if path else None, format, text, is_feed=since is not None
        )

    @property
    def cursor(self) -> int:
        """The number of the newest change. Take it before `changes`, and give it to the next call."""
        return self.store.catalog.change_log.cursor

    def changes(self, since: int = 0, *, scheme: str | None = None) -> Iterator[StoredPage | Deleted]:
        """The pages that have gone since a cursor, and those with other content, labels or predictions."""
        from pagekin.browse.changes import changed_since
        from pagekin.browse.export import feed

        store = self._store(scheme)
        return feed(store, changed_since(store, since))

    def whoosh_searcher(self) -> Searcher:
        """Whoosh's own `Searcher` over the index as it stands."""
        from pagekin.indexer.codec.searchers import whoosh_searcher

        return whoosh_searcher(self.store.snapshot(), self.store.catalog)
