"""Reads pages out of a collection: search, similar pages and export."""
