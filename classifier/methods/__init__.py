"""The classification methods."""
