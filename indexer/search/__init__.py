"""Queries, ranking, facets and snippets."""

import pagekin.indexer.codec  # noqa: F401 (silences Whoosh before the parser imports it)
