"""What unlabelled pages can teach."""
