from support.sites import crawler, serve  # noqa: F401
