from support.sites import certificate, crawler, serve, trusted_tls  # noqa: F401
