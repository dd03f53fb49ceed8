"""Stored predictions: reclassifying, what moved, and rolling back."""
