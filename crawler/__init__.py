"""From a URL to bytes to a page."""
