"""Holds back the changes that would wreck a collection if a site were only down for the night.

A page that vanishes, or loses its text, is a suspect until the job has seen the rest of its site.
"""

import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from enum import Enum
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from pagekin.core.page import Page

SHARE, FEWEST = 0.3, 10  # the brake trips at over this share of the pages, if they are at least this many
_MARGIN = 2  # pages under the share that a sample must be, before it speaks for its site
CROWD = 3  # pages that must come to one text or address for that to be suspicious
_COMPARED_CHARACTERS, _RUN = 4000, 6
_KEPT_SHARE = 0.7
_NUMBERS = re.compile(r"\b[0-9a-f-]{8,}\b|\d+", re.ASCII | re.IGNORECASE)


class Verdict(Enum):
    APPLY = "apply"
    WAIT = "wait"  # too little of the site has been seen to tell
    REFUSE = "refuse"


class Suspect(NamedTuple):
    site: str  # or whatever else is judged as a whole
    fate: Hashable  # the text or address that it came to; None if it vanished


class Judgement(NamedTuple):
    verdict: Verdict
    held: list[str]  # the ids of the pages that vanished or came to one text
    revisited: int

    def explained(self, site: str) -> str:
        found = f"{len(self.held):,} of {self.revisited:,} pages of {site} vanished or turned into one text"
        if self.verdict is Verdict.WAIT:
            return f"{found}. They stay as they are until a later run has seen more of the site."
        return (
            f"{found}, as happens when a site is down. They stay as they are. "
            "If the change is real, run the command again with --accept-changes."
        )


class Brake:
    def __init__(self, accept_changes: bool) -> None:
        self.accept_changes = accept_changes
        self.suspects: dict[str, Suspect] = {}  # by id
        self._file: IO[bytes] | None = None  # the new contents wait on disk, since they may be a whole site

    def screen(self, site: str, old: Page, new: Page, content: Any) -> bool:
        """Whether the new version has to wait. If so, `released` gives `content` back."""
        if self.accept_changes or (
            new.id not in self.suspects and kept_share(old.text, new.text) >= _KEPT_SHARE
        ):
            return False
        self.suspects[new.id] = Suspect(site, hash(_wording(new)))
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (`released` closes it)
        pickle.dump((new.id, content), self._file)
        return True

    def by_site(self) -> dict[str, list[str]]:
        sites: dict[str, list[str]] = {}
        for page, suspect in self.suspects.items():
            sites.setdefault(suspect.site, []).append(page)
        return sites

    def judge(self, pages: list[str], others: int, is_whole: bool) -> Judgement:
        """For one site's suspects, beside so many other revisited pages, which may be the whole site."""
        revisited, fates = len(pages) + others, Counter(self.suspects[page].fate for page in pages)
        could_show_a_crowd = is_whole or len(fates) > 1 or others >= CROWD
        crowd = CROWD if could_show_a_crowd else 1
        bad = [page for page in pages if (fate := self.suspects[page].fate) is None or fates[fate] >= crowd]
        if not self.accept_changes and bad:
            if are_too_many(len(bad), revisited):
                return Judgement(Verdict.REFUSE, bad, revisited)
            if not is_whole and len(bad) + _MARGIN > SHARE * revisited:
                return Judgement(Verdict.WAIT, bad, revisited)
        return Judgement(Verdict.APPLY, [], revisited)

    def released(self, held: Collection[str]) -> Iterator[Any]:
        """The contents that were screened, in their order, apart from those of these pages."""
        if self._file:
            with self._file as file:
                size = file.tell()
                file.seek(0)
                while file.tell() < size:
                    page, content = pickle.load(file)
                    if page not in held:
                        yield content
            self._file = None


def are_too_many(pages: int, revisited: int) -> bool:
    return pages >= FEWEST and pages > SHARE * revisited


def kept_share(old: str, new: str) -> float:
    """About how much of the old text's opening the new text still holds."""
    old, new = "".join(old[:_COMPARED_CHARACTERS].split()), "".join(new[: 4 * _COMPARED_CHARACTERS].split())
    runs = [old[start : start + _RUN] for start in range(0, len(old), max(_RUN, len(old) // 50))]
    return sum(run in new for run in runs) / len(runs) if runs else 1.0


def _wording(page: Page) -> str:
    """An error page may show the time, a request's number, or the address that was asked for."""
    text = page.text.replace(page.url, " ") if page.url else page.text
    if len(path := "/" + page.url.partition("://")[2].partition("/")[2]) > 1:
        text = text.replace(path, " ").replace(unquote(path), " ")
    return "".join(_NUMBERS.sub("", text).split()).replace("/", "")
