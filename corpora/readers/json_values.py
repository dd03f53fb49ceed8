"""JSON Lines, and JSON arrays of any length."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.core.page import Record, Skip
from pagekin.corpora import streams
from pagekin.corpora.columns import named_columns, object_columns, option_for
from pagekin.corpora.fields import record_from
from pagekin.corpora.source import FILLER, Source, check_legible, long_line, numbered_lines

Values = Iterator[tuple[str, Any] | Skip]  # each with its place

# Unlike orjson it takes NaN, half a surrogate pair and a raw tab, and keeps long integers exact.
_LENIENT = json.JSONDecoder(strict=False)


def read_json_lines(source: Source) -> Iterator[Record | Skip]:
    return _records(source, _line_values(source))


def read_json(source: Source) -> Iterator[Record | Skip]:
    return _records(source, _array_values(source))


def _records(source: Source, values: Values) -> Iterator[Record | Skip]:
    options = source.options
    unseen = named_columns(options)
    for found in values:
        if isinstance(found, Skip):
            yield found
            continue
        place, value = found
        if isinstance(value, str):
            value = {"text" if options.require_text else "id": value}
        try:
            record = record_from(value, place, source.origin, options)
            record.is_row = True
            yield record
        except InputError as error:
            yield Skip(place, str(error))
        if unseen and isinstance(value, dict):
            present = object_columns(tuple(value), options).fields
            unseen = {field: name for field, name in unseen.items() if field not in present}
    for field, name in unseen.items():
        yield Skip(source.place, f"No page in it has the key {name!r}. Check {option_for(field)}.")


def _line_values(source: Source) -> Values:
    for number, line in numbered_lines(source.text()):
        place = f"{source.place} line {number}"
        if line is None:
            yield Skip(place, long_line())
            continue
        try:
            value = orjson.loads(line)
            if isinstance(value, dict) and isinstance(value.get("id"), float):
                value = _LENIENT.decode(line)
        except orjson.JSONDecodeError:
            if FILLER.fullmatch(line):
                continue
            try:
                check_legible(line)
                value = _LENIENT.decode(line.strip("\ufeff\x1a, \t\r\n"))
            except InputError as error:
                yield Skip(place, str(error))
                continue
            except (ValueError, RecursionError) as error:
                yield Skip(place, f"It is not valid JSON ({_fault(error)}). Mend or delete the line.")
                continue
        yield place, value


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "nested too deeply" if isinstance(error, RecursionError) else "a number that is too long"


def _array_values(source: Source) -> Values:
    """The items of an array, of an array under a key such as "data", or a series of objects."""
    scanner = _Scanner(source.text())
    in_array, number = False, 0
    while character := scanner.next_character():
        if character == ("]" if in_array else "["):
            in_array = not in_array
            scanner.position += 1
            continue
        value = scanner.value()
        for item in [value] if in_array else _unwrapped(value, source):
            number += 1
            yield f"{source.place} item {number}", item
    if in_array:
        raise EOFError("its array has no closing bracket")


def _unwrapped(value: Any, source: Source) -> Iterable[Any]:
    def is_page(item: Any) -> bool:
        return isinstance(item, dict) and object_columns(tuple(item), source.options).suffices(source.options)

    if not isinstance(value, dict) or {"text", "html", source.options.text_column} & value.keys():
        return [value]
    lists = [inner for inner in value.values() if isinstance(inner, list) and any(map(is_page, inner))]
    return lists[0] if len(lists) == 1 else [value]


class _Scanner:
    """JSON values from a window on the text, which grows until it holds a whole one."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text = text
        self._window = ""
        self._lines_passed = 0
        self._fault: Exception | None = None
        self.position = 0

    def next_character(self) -> str:
        """The first character of the next value or bracket; empty at the end."""
        while True:
            gap = FILLER.match(self._window, self.position)
            self.position = gap.end() if gap else self.position
            if self.position < len(self._window) or not self._grow():
                return self._window[self.position : self.position + 1]

    def value(self) -> Any:
        while True:
            try:
                value, end = _LENIENT.raw_decode(self._window, self.position)
            except (ValueError, RecursionError) as error:
                line = self._lines_passed + getattr(error, "lineno", 1)
                oversized = len(self._window) - self.position > limits.RECORD_BYTES
                if oversized or not self._grow():
                    size = f", or a value is over {limits.RECORD_BYTES // limits.MEGABYTE} MB" * oversized
                    raise InputError(
                        f"Line {line} is not valid JSON ({_fault(error)}){size}, so the rest is unread. "
                        "Mend it, or use JSON Lines."
                    ) from None
            else:
                check_legible(self._window[self.position : end])
                self.position = end
                return value

    def _grow(self) -> bool:
        if self._fault:
            raise self._fault
        self._lines_passed += self._window.count("\n", 0, self.position)
        pieces = [self._window[self.position :]]
        try:
            for _ in range(max(len(pieces[0]), streams.CHUNK_BYTES) // 1024):
                if not (piece := self._text.read(1024)):
                    break
                pieces.append(piece)
        except streams.READ_ERRORS as error:
            self._fault = error  # the values before it come first
            pieces.append("")
        self._window, self.position = "".join(pieces), 0
        return len(pieces) > 1
