"""Upkeep of a collection."""
