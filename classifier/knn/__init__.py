"""The top-k similarity query, pruned by class range."""
