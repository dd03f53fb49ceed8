"""From term counts to vectors: weights and term selection."""
