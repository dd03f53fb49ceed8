"""From files to pages, and the sample site."""
