"""Errors that a user can act on. Each message names the cause and the remedy."""

RETRAIN = "Run `pagekin train` to make a new model."


class PagekinError(Exception):
    """Base of every error that is shown as a plain message."""


class UsageError(PagekinError):
    """An option, or a combination of options, that makes no sense."""


class InputError(PagekinError):
    """A file, record or query that cannot be read."""


class NotFoundError(PagekinError):
    """No such collection, page, category, run or model."""


class ChangedError(PagekinError):
    """What a person saw and acted on has changed since."""


class BusyError(PagekinError):
    """Another process holds the lock that this job needs."""


class DamagedError(PagekinError):
    """A collection's file is missing, cut short or altered."""
