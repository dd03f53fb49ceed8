"""Accuracy, speed and size, measured beside peers."""
