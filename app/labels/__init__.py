"""Gives labels, and chooses the pages to label."""
