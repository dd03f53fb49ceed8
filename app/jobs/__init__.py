"""One file for each job that a collection does."""
