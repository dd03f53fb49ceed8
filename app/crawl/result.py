"""What a crawl reports."""

from dataclasses import dataclass, field

from pagekin.core.page import Skip
from pagekin.crawler.reasons import Reason
from pagekin.ingest.result import Added


@dataclass
class Crawled(Added):
    reasons: dict[str, int] = field(default_factory=dict)  # the URLs that this run did not store
    queued: int = 0  # left for the next run
    stopped: str = ""  # "max_pages" or "max_seconds", if that limit ended the run
    advice: list[str] = field(default_factory=list)
    failure: bool = False  # a given URL or a site could not be read, the brake tripped, or it ran dry

    @property
    def stored(self) -> int:
        return self.added + self.replaced + self.unchanged

    def leave_out(self, reason: Reason, skip: Skip) -> None:
        self.reasons[reason.value] = self.reasons.get(reason, 0) + 1
        self.skip(skip)
