"""The Whoosh index on the array codec."""
