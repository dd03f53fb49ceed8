"""Scores predictions, and compares methods."""
