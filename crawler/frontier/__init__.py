"""Decides which URLs a crawl asks for, and remembers what became of them."""
