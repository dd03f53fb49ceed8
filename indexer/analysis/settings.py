"""How a collection turns text into terms."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import orjson
import xxhash

from pagekin.core.errors import UsageError

SEGMENTERS = ("rjieba", "jieba")


@dataclass(frozen=True)
class Analysis:
    segmenter: str = "rjieba"
    dictionary: tuple[str, ...] = ()  # words that are never split
    stop_words: tuple[str, ...] = ()  # on top of the built-in ones

    def __post_init__(self) -> None:
        if self.segmenter not in SEGMENTERS:
            raise UsageError(f"No segmenter is called {self.segmenter!r}. Choose {' or '.join(SEGMENTERS)}.")
        for name in ("dictionary", "stop_words"):
            object.__setattr__(self, name, tuple(sorted(set(getattr(self, name)))))

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def digest(self) -> str:
        """Ties an index or a model to the settings that it was made with."""
        return xxhash.xxh3_64_hexdigest(orjson.dumps(vars(self)))

    def library_versions(self) -> dict[str, str]:
        """The libraries whose dictionaries decide the terms."""
        return {name: _version_of(name) for name in (self.segmenter, "opencc", "PyStemmer")}


@cache
def _version_of(library: str) -> str:
    from importlib.metadata import version

    return version(library)
