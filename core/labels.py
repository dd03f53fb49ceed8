"""Category names, and the tree that `sports/football` spells."""

import unicodedata
import zlib
from collections.abc import Callable, Iterable

from pagekin.core import limits
from pagekin.core.errors import InputError

UNKNOWN = "unknown"  # what a page in no category is listed under

# The class of the pages that belong in no category. No label can equal it, as cleaning replaces such spaces.
NO_CATEGORY = "(none\N{NO-BREAK SPACE}of\N{NO-BREAK SPACE}these)"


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


def folded(label: str) -> str:
    """Equal for labels that name the same category: letter case never matters."""
    return label.casefold()


def respeller(known: Iterable[str]) -> Callable[[str], str]:
    """A function that spells each level of a label as the first known label to share that level does."""
    spellings: dict[str, str] = {}
    for label in known:
        for above in lineage(label):
            spellings.setdefault(folded(above), above.rpartition("/")[2])
    return lambda label: "/".join(
        spellings.get(folded(above)) or above.rpartition("/")[2] for above in lineage(label)
    )


def refusal_of(labels: Iterable[str]) -> str:
    """Why these cannot be given as labels, or nothing if they can."""
    reserved = next((label for label in labels if is_within(label, UNKNOWN)), None)
    return (
        ""
        if reserved is None
        else (
            f"{reserved!r} cannot be a label, since pages in no category are listed as {UNKNOWN}. "
            "Call it 'other', or use `pagekin label --none` for pages that fit no category."
        )
    )


def check_labels(labels: Iterable[str]) -> None:
    if refusal := refusal_of(labels):
        raise InputError(refusal)


def stamp_of(labels: Iterable[str]) -> str:
    """An export writes this beside a page's labels, which shows later whether anyone has edited them."""
    return f"s{zlib.crc32(chr(10).join(sorted(set(map(folded, labels)))).encode(errors='replace')):08x}"


def lineage(label: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    levels = label.split("/")
    return ["/".join(levels[:depth]) for depth in range(1, len(levels) + 1)]


def is_within(label: str, category: str) -> bool:
    return folded(label + "/").startswith(folded(category + "/"))


def deepest(labels: tuple[str, ...]) -> tuple[str, ...]:
    """The labels without those that are a parent of another."""
    parents = {parent for label in labels for parent in lineage(label)[:-1]}
    return tuple(label for label in labels if label not in parents)
