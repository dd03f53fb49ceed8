"""A collection's folder: opening it, locks, recovery and migrations."""
