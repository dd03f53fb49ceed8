"""JSON Lines and JSON arrays out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from pagekin.corpora.writers.output import output


def write_json(path: Path | None, objects: Iterable[Any], as_array: bool = False) -> None:
    """One object a line; None is standard output."""
    with output(path) as file:
        file.write(b"[\n" * as_array)
        for number, value in enumerate(objects):
            file.write(b"," * (as_array and number > 0))
            file.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY))
        file.write(b"]\n" * as_array)
