"""Limits on input. docs/inputs.md states them."""

MEGABYTE = 1 << 20

PAGE_BYTES = 32 * MEGABYTE  # one page's HTML or text, after decompression
LABEL_CHARS = 200
LABEL_DEPTH = 10
ABOUT_CHARS = 10_000  # a category's description
RECORD_BYTES = 2 * PAGE_BYTES  # one line, row or JSON value: a page with its escapes and other fields
TABLE_COLUMNS = 16384  # as in Excel
ID_CHARS = 8192  # an id or a URL
META_DEPTH = 32  # objects and lists inside each other in a page's other fields
ARCHIVE_DEPTH = 4  # archives and compression inside each other
UNSEEKABLE_BYTES = 256 * MEGABYTE  # a zip or workbook that comes through a pipe or an archive
WORKBOOK_BYTES = 1024 * MEGABYTE  # a workbook's XML
EXPANSION_RATIO = 500  # decompressed to compressed size, once past EXPANSION_FREE_BYTES
EXPANSION_FREE_BYTES = 256 * MEGABYTE
