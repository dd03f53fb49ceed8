"""Brings pages into a collection, and removes them."""
