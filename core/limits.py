"""Limits on input. docs/inputs.md states them."""

MEGABYTE = 1 << 20

PAGE_BYTES = 32 * MEGABYTE  # one page's HTML or text, after decompression
LABEL_CHARS = 200
LABEL_DEPTH = 10
