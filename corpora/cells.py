"""A value as a spreadsheet's cell, and back: formulas disarmed, several labels in one."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

import orjson

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:\.[0-9]+)?")
_LABEL_SEPARATOR = re.compile(r"[;；|\n]")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_PYTHON_LIST = re.compile(r"\[(?:\s*(?:'[^']*'|\"[^\"]*\")\s*,?)*+\s*\]")  # as pandas writes one


def as_text(value: Any) -> str:
    """A cell's value as a person sees it: 3 rather than 3.0, a date without midnight."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas says empty
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, date) else str(value)


def disarm(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + cell if _is_armed(cell) else cell


def restore(cell: str) -> str:
    """Undo `disarm`."""
    return cell[1:] if cell.startswith("'") and _is_armed(cell[1:]) else cell


def _is_armed(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not _NUMBER.fullmatch(cell)


def join_labels(labels: Sequence[str]) -> str:
    """One cell that `split_labels` takes apart again."""
    joined = "; ".join(labels)
    if joined.startswith("[") or any(map(_LABEL_SEPARATOR.search, labels)):
        return orjson.dumps(list(labels)).decode()
    return joined


def split_labels(cell: str, separator: str | None = None) -> list[Any]:
    if separator:
        return cell.split(separator)
    if cell.startswith("["):
        try:
            return orjson.loads(cell)
        except orjson.JSONDecodeError:
            if _PYTHON_LIST.fullmatch(cell):
                return [single or double for single, double in _QUOTED.findall(cell)]
    return _LABEL_SEPARATOR.split(cell)
