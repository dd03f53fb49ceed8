"""The SQLite record of a collection."""
