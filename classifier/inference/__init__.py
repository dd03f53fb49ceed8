"""Predicts and explains with a trained model."""
