"""Analysis settings as users give them."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pagekin.core.errors import InputError
from pagekin.indexer.analysis.settings import Analysis

Words = str | os.PathLike | Iterable[str]  # a file with a word on each line, or the words


def with_choices(
    base: Analysis, segmenter: str | None, dictionary: Words | None, stop_words: Words | None
) -> Analysis:
    """None keeps what `base` has."""
    changes: dict[str, Any] = {"segmenter": segmenter or base.segmenter}
    for name, words in (("dictionary", dictionary), ("stop_words", stop_words)):
        if words is not None:
            changes[name] = tuple(_read(Path(words)) if isinstance(words, str | os.PathLike) else words)
    return replace(base, **changes)


def _read(path: Path) -> list[str]:
    """The first word of each line, so jieba's `word frequency tag` files work too."""
    from pagekin.crawler.html.decoding import decode_file

    try:
        text = decode_file(path.read_bytes())[0]
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a text file with a word a line."
        ) from None
    lines = (line.replace(",", " ").replace(";", " ").replace('"', " ").split() for line in text.splitlines())
    return [words[0] for words in lines if words and not words[0].startswith("#")]
