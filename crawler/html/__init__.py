"""From HTML to a page's fields."""
