"""Everything that decides a model besides its pages."""

from dataclasses import asdict, dataclass, replace
from typing import Any

LARGEST_K = 1000
FIELD_NAMES = ("text", "title", "headings", "url", "opening", "pairs")


@dataclass(frozen=True)
class Settings:
    method: str = "hybrid"
    k: int = 15
    weighting: str = "class"
    select: str = ""  # NAME:COUNT
    vote: str = "similarity"
    distance: str = "cosine"
    threshold: str = ""  # by default the top class, or `fcut` where pages have several labels

    fields: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)  # in the order of FIELD_NAMES
    idf_power: float = 1.0
    class_power: float = 0.25
    smoothing: float = 3.0  # pages added to each term's class counts
    vote_power: float = 1.0
    page_terms: int = 96  # the strongest, that a neighbour keeps: as accurate as all, and far smaller
    cost: float = 1.5
    budget: tuple[int, int, float, float] | None = None  # see knn.range_index.Budget; None is exact

    given: tuple[str, ...] = ()  # the settings that the user chose, which tuning leaves alone

    @classmethod
    def chosen(cls, **options: Any) -> "Settings":
        """From a user's options, where None leaves the choice to `train`."""
        given = {name: value for name, value in options.items() if value is not None}
        if given.get("select", "").startswith("lsi:") and given.get("method", "knn") == "knn":
            given["method"] = "lsi"  # the same votes, but found by a dense scan
        return cls(**given, given=tuple(given))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Settings":
        values: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in stored.items()}
        return cls(**values)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def suggest(self, **values: Any) -> "Settings":
        """With these values, except where the user gave one."""
        return replace(self, **{name: value for name, value in values.items() if name not in self.given})
