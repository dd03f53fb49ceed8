"""Category names, and the tree that `sports/football` spells."""

import unicodedata
from collections.abc import Iterable

from pagekin.core import limits
from pagekin.core.errors import InputError


def clean_label(label: str) -> str:
    """The label without stray spaces or slashes; empty if nothing else is there."""
    levels = (" ".join(level.split()) for level in unicodedata.normalize("NFC", label).split("/"))
    cleaned = "/".join(filter(None, levels))
    if len(cleaned) > limits.LABEL_CHARS or cleaned.count("/") >= limits.LABEL_DEPTH:
        raise InputError(
            f"The label {cleaned[:40]!r} is over {limits.LABEL_CHARS} characters or "
            f"{limits.LABEL_DEPTH} levels. Shorten it, or check which column holds the labels."
        )
    return cleaned


def clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Cleaned labels in their order, each once."""
    return tuple(dict.fromkeys(filter(None, map(clean_label, labels))))


def lineage(label: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    levels = label.split("/")
    return ["/".join(levels[:depth]) for depth in range(1, len(levels) + 1)]


def is_within(label: str, category: str) -> bool:
    return label == category or label.startswith(category + "/")


def deepest(labels: tuple[str, ...]) -> tuple[str, ...]:
    """The labels without those that are a parent of another."""
    parents = {parent for label in labels for parent in lineage(label)[:-1]}
    return tuple(label for label in labels if label not in parents)
