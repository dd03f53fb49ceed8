"""Trains a collection's models, and classifies and scores with them."""
