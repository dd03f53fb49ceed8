"""From HTML to a page's fields."""

# Grows whenever the same HTML gives other fields or links, so that stored pages are read again.
EXTRACTOR = 1
