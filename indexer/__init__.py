"""Text analysis, the catalog, the index and search."""
