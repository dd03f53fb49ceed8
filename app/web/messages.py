"""Rewords messages that were made for the terminal: in the reader's language, with remedies that the app has.

templates/messages.json has a wording for each piece of a message, in which `{name}` stands for any value.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

_SENTENCE = re.compile(r".+?(?:\.\s+|\Z)", re.DOTALL)
_FIELD = re.compile(r"\{(\w+)\}")
_LONGEST = 2000  # characters


class Reworded(NamedTuple):
    text: str
    untranslated: str  # the sentences that have no wording in this language


def reword(message: str, language: str) -> Reworded:
    said, left, rest = list[str](), list[str](), message[:_LONGEST].strip()
    while rest:
        for pattern, wordings in _catalogue():
            if found := pattern.match(rest):
                wording = wordings.get(language)
                said.append(found[0].strip() if wording is None else wording.format_map(found.groupdict()))
                break
        else:
            found = _SENTENCE.match(rest)
            assert found
            (said if language == "en" else left).append(found[0].strip())
        rest = rest[found.end() :]
    return Reworded((" " if language == "en" else "").join(filter(None, said)), " ".join(left))


@cache
def _catalogue() -> list[tuple[re.Pattern[str], dict[str, str]]]:
    known = orjson.loads((Path(__file__).parent / "templates/messages.json").read_bytes())
    return [(_pattern(piece), wordings) for piece, wordings in known.items()]


def _pattern(piece: str) -> re.Pattern[str]:
    """A value never runs over the end of a sentence."""
    parts = _FIELD.split(piece)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (rf"(?P<{name}>(?:(?!\. ).)*?)" for name in parts[1::2])
    return re.compile("".join(parts) + (r"(?:\s+|\Z)" if piece.endswith((".", ":")) else r"\Z"))
