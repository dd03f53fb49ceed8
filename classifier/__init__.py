"""From term counts to categories."""
