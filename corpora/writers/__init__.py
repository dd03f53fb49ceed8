"""Pages and answers out, as JSON or tables."""
