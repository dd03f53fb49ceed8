"""From the text of pages that are to be classified to their term counts, without building a segment."""
