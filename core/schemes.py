"""The names of schemes, which also serve as facets and as headings of columns."""

import re

from pagekin.core.errors import UsageError

DEFAULT_SCHEME = "category"
# Each field of a page that a scheme has for itself, and how its heading ends in a table of several.
COLUMN_ENDINGS = {
    "labels": "",
    "predicted": "_predicted",
    "confidence": "_confidence",
    "label_none": "_none",
    "label_origin": "_origin",
    "label_stamp": "_stamp",
}
_TAKEN = "id url title text html headings description date meta label labels site source deleted"
_NAME = re.compile(r"\w[\w-]{0,39}")


def scheme_name(given: str) -> str:
    """Letter case never matters."""
    name = given.strip().casefold()
    if not _NAME.fullmatch(name):
        raise UsageError(f"{given[:60]!r} cannot name a scheme. Use up to 40 letters, digits, - and _.")
    if name in (*_TAKEN.split(), *COLUMN_ENDINGS) or name.endswith(
        tuple(filter(None, COLUMN_ENDINGS.values()))
    ):
        raise UsageError(f"{name!r} is the name of a page's field, so a scheme needs another, such as topic.")
    return name
