"""Dates as pages and tables spell them. Results are YYYY-MM-DD."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>1[5-9]\d\d|20\d\d)"
_FORMS = [
    re.compile(pattern)
    for pattern in (
        # In a page's text the hour may follow the day without a space.
        rf"(?<!\d){_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?:(?!\d)|(?=\d\d?:))",
        rf"(?:^|/){_YEAR}[-/]?(?P<month>\d\d)(?P<day>\d\d)(?:\d{{6}})?(?!\d)",
        rf"\b{_DAY}\.?[ -]{_MONTH},?[ -]{_YEAR}",
        rf"\b{_MONTH} {_DAY},? {_YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}(?!\d)",  # no country puts the month first here
        rf"(?<!\d)(?P<day>1[3-9]|[23]\d)[-/](?P<month>\d\d?)[-/]{_YEAR}(?!\d)",
        rf"(?<!\d)(?P<month>\d\d?)[-/](?P<day>1[3-9]|[23]\d|(?P=month))[-/]{_YEAR}(?!\d)",
    )
]
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_SPREADSHEET_DAY = re.compile(r"([2-6]\d{4})(?:\.\d+)?")
_CHARS_READ = 200


def iso_date(value: str) -> str:
    """The first date in a field, or "" if it holds none."""
    return next(dates_in(value), "")


def dates_in(text: str) -> Iterator[str]:
    """The dates near the start of a text, in order. 01/02/2024 could be two days, so it is none."""
    text = " ".join(text[:_CHARS_READ].lower().split())
    if number := _UNIX_TIME.fullmatch(text):
        yield (date(1970, 1, 1) + timedelta(seconds=int(number[1]))).isoformat()
    if number := _SPREADSHEET_DAY.fullmatch(text):
        yield (date(1899, 12, 30) + timedelta(days=int(number[1]))).isoformat()
    for found in sorted((found for form in _FORMS for found in form.finditer(text)), key=re.Match.start):
        month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
        with suppress(ValueError):
            yield date(int(found["year"]), month, int(found["day"])).isoformat()


def retry_after(header: str, server_date: str = "") -> float:
    """The seconds that HTTP's Retry-After asks for. A date is by the server's clock, which may be wrong."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    until, now = _unix_time(header), _unix_time(server_date) or time.time()
    return until - now if until else 0


def _unix_time(http_date: str) -> float:
    """0 if it is no date. HTTP's dates are in GMT, also in the form that names no zone."""
    from email.utils import parsedate_to_datetime  # slow to import

    try:
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
