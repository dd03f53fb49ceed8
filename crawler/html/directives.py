"""What a page asks of whoever loads it: its robots directives, and to go to another address."""

import re
from collections.abc import Iterable

from pagekin.crawler.options import ROBOT_NAME

_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_REFRESH = re.compile(
    r"""\s*+(\d{0,9}+)[\d.]*+\s*+[;,]?\s*+(?:url\s*+=\s*+)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE
)
_SCRIPT_REDIRECT = re.compile(
    r"""(?<![\w.$])(?:(?:window|document|top|self|parent)\.){0,2}location"""
    r"""(?:(?:\.href)?\s*+=|\.(?:replace|assign)\s*+\()\s*+(["'])([^"'\s]++)\1(?!\s*+\+)"""
)
_CONDITIONAL = re.compile(r"\b(?:if|function|case)\b|=>|&&|\?\s")
_ON_LOAD = re.compile(r"(?:setTimeout\s*\(|onload\s*=|\$\(|ready\()\s*(?:function\s*\(\s*\)|\(\s*\)\s*=>)")


def robots_directives(values: Iterable[str]) -> frozenset[str]:
    """From robots meta tags or X-Robots-Tag headers, without the directives that name another robot.

    A directive keeps its value, as in `max-image-preview:none`, which must not be taken for `none`.
    """
    directives = set()
    for value in values:
        for_us = True
        for part in re.split("[,;]", value.lower()):
            for word in ":".join(map(str.strip, part.split(":"))).split():
                name, colon, rest = word.partition(":")
                if colon and name not in _WITH_VALUES and not name.isdecimal():
                    for_us, word = name in (ROBOT_NAME, "*"), rest
                if for_us and word:
                    directives.add(word)
    return frozenset(directives)


def read_refresh(value: str) -> tuple[str, int]:
    """The address and the delay in seconds of a meta refresh or a Refresh header."""
    found = _REFRESH.match(value)
    if not (found and value.lstrip()[:1] in tuple("0123456789.")):
        return "", 0
    return "".join(found.groups("")[1:]).strip(), int(found[1] or 0)


def script_redirects(scripts: Iterable[str]) -> dict[str, bool]:
    """Each address that a script assigns to `location`, and whether it surely does so as the page loads."""
    addresses: dict[str, bool] = {}
    for script in scripts:
        if "location" in script:
            script = re.sub(r"(?m)^[ \t]*//.*", "", script)
            condition = _CONDITIONAL.search(_ON_LOAD.sub(lambda found: " " * len(found[0]), script))
            for found in _SCRIPT_REDIRECT.finditer(script):
                addresses[found[2].replace("\\/", "/")] = not condition or found.start() < condition.start()
    return addresses
