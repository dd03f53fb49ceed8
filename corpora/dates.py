"""Dates as files spell them."""

import re
from datetime import date, timedelta

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:[a-z]+\.?,? )?"
_UNAMBIGUOUS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?!\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:\d{6})?(?!\d)",
        rf"{_WEEKDAY}{_DAY}\.?[ -]{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"{_WEEKDAY}{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_SPREADSHEET_DAY = re.compile(r"([2-6]\d{4})(?:\.\d+)?")


def iso_date(spelled: str) -> str:
    """YYYY-MM-DD; empty for what is no date, or could be two, as 01/02/2024 could."""
    try:
        found = _parse(" ".join(spelled[:80].lower().split()))
    except ValueError:
        return ""
    return found.isoformat() if found else ""


def _parse(text: str) -> date | None:
    for pattern in _UNAMBIGUOUS:
        if found := pattern.match(text):
            month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
            return date(int(found["year"]), month, int(found["day"]))
    if found := _YEAR_LAST.match(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if first > 12 or first == second or found[2] == ".":  # no country puts dots after the month first
            return date(year, second, first)
        return date(year, first, second) if second > 12 else None
    if found := _UNIX_TIME.fullmatch(text):
        return date(1970, 1, 1) + timedelta(seconds=int(found[1]))
    if found := _SPREADSHEET_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(days=int(found[1]))
    return None
