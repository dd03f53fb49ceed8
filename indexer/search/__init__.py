"""Queries, ranking, facets and snippets."""
