"""Facets as a command line or a URL names them."""

from collections.abc import Iterable


def facet_choices(items: Iterable[str]) -> dict[str, list[str]]:
    """The values chosen in each facet. `NAME=VALUE` chooses one, and `NAME` alone only asks for counts."""
    choices: dict[str, list[str]] = {}
    for item in filter(None, items):
        name, _, value = item.partition("=")
        choices.setdefault(name.strip(), []).extend(filter(None, [value]))
    return choices
