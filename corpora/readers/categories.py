"""A list of category names, each with an optional description."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import orjson

from pagekin.core import limits
from pagekin.core.errors import InputError
from pagekin.corpora.cells import as_text
from pagekin.corpora.readers.workbook import open_workbook
from pagekin.corpora.streams import too_large
from pagekin.crawler.html.decoding import decode_file

_NAMES = {"name", "category", "categories", "label", "class", "名称", "类别", "分类", "标签", "栏目"}
_ABOUTS = {"about", "description", "words", "keywords", "描述", "说明", "简介", "关键词"}
_SEPARATOR = re.compile(r"\t|[:：,，;；]| [-–—] ")
_FENCE = re.compile(r"^```.*", re.MULTILINE)  # as Markdown puts around a list
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)、])\s+")


def read_categories(path: Path) -> dict[str, str | None]:
    """JSON, a table whose first two columns they are, or lines such as `sports: football and tennis`."""
    try:
        if path.stat().st_size > limits.PAGE_BYTES:
            raise too_large(str(path), limits.PAGE_BYTES)
        rows = [cells for row in _rows(path) if any(cells := [as_text(cell).strip() for cell in row])]
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a file with a category a line."
        ) from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path} ({error}). Mend it, or write a category a line.") from None
    name, about = 0, 1
    for number, cells in enumerate(rows):
        names, abouts = (
            [n for n, c in enumerate(cells) if c.lower() in known] for known in (_NAMES, _ABOUTS)
        )
        if names and (abouts or number == 0 or len(rows[0]) < len(cells)):
            name, about, rows = names[0], abouts[0] if abouts else limits.TABLE_COLUMNS, rows[number + 1 :]
            break
    found = {"".join(row[name : name + 1]): "".join(row[about : about + 1]) or None for row in rows}
    if not found.keys() - {""}:
        raise InputError(f"{path} names no category. Write one a line.")
    return {name: about for name, about in found.items() if name}


def _rows(path: Path) -> list[Any]:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        book = open_workbook(io.BytesIO(path.read_bytes()), data_only=True)
        sheets = (list(sheet.values) for sheet in book.worksheets if sheet.sheet_state == "visible")
        headed = (rows for rows in sheets if any(as_text(c).lower() in _NAMES for row in rows for c in row))
        return next(headed, None) or list(book.active.values)
    text = _FENCE.sub("", decode_file(path.read_bytes())[0])
    if suffix in (".json", ".jsonl"):
        value = (
            orjson.loads(text)
            if suffix == ".json"
            else [orjson.loads(n) for n in text.split("\n") if n.strip()]
        )
        return [_pair(item) for item in (value.items() if isinstance(value, dict) else _listed(value))]
    if suffix in (".csv", ".tsv"):
        text = re.sub(r"\Asep=.\s+", "", text)
        delimiter = max("\t;,", key=lambda own: sum(own in line for line in text.splitlines()))
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True))
    lines = (_BULLET.sub("", line) for line in text.splitlines() if not line.lstrip().startswith("#"))
    return [_SEPARATOR.split(line, maxsplit=1) for line in lines]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _pair(item: Any) -> tuple[str, str]:
    if isinstance(item, dict):
        item = item.get("name"), item.get("about") or item.get("description")
    name, about = item if isinstance(item, tuple) else (item, None)
    words = _listed(about or [])
    if not all(isinstance(text, str) for text in (name, *words)):
        raise ValueError('a category must be a name, or an object such as {"name": "a", "about": "b"}')
    return name, " ".join(words)
