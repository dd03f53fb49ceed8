"""Dates as people type them into a filter: a year, a month or a day."""

import re

from pagekin.core.errors import UsageError
from pagekin.indexer.search.clauses import Period

_YEAR_OR_MONTH = re.compile(r"([0-9]{4})(?:年|[-/.年](0?[1-9]|1[0-2])月?)?")


def date_prefix(text: str) -> str:
    """As YYYY, YYYY-MM or YYYY-MM-DD."""
    from pagekin.core.dates import iso_date  # late, since its patterns are slow to compile

    if found := _YEAR_OR_MONTH.fullmatch(text.strip()):
        return f"{found[1]}-{found[2]:0>2}" if found[2] else found[1]
    if day := iso_date(text):
        return day
    raise UsageError(f"{text[:40]!r} is not a date. Write it as 2024, 2024-05 or 2024-05-14.")


def period(after: str | None, before: str | None) -> Period:
    """From the first day of `after` up to the day before the first of `before`. Undated pages are outside."""

    def first_day(text: str) -> int:
        return int(date_prefix(text).replace("-", "").ljust(8, "0"))

    return Period(first_day(after) if after else 1, first_day(before) if before else 99999999)
