"""Why a page got its answer."""

from dataclasses import dataclass, field

Terms = list[tuple[str, float]]  # each with its contribution, largest first


@dataclass
class Neighbour:
    similarity: float
    shared_terms: Terms  # their parts of the similarity
    fresh: bool  # labelled since the model was trained
    id: str = ""
    title: str = ""
    labels: tuple[str, ...] = ()


@dataclass
class ClassRange:
    number: int
    category: str
    pages: int


@dataclass
class Explanation:
    neighbours: list[Neighbour] = field(default_factory=list)
    ranges: list[ClassRange] = field(default_factory=list)  # the ones searched
    range_count: int = 0
    winner: str = ""
    rival: str = ""  # the strongest class that is not among the page's labels
    margin: float = 0.0  # the winner's lead in log-odds
    parts: dict[str, float] = field(default_factory=dict)  # they add up to the margin
    terms_for: Terms = field(default_factory=list)  # the largest pieces of parts["terms"]
    terms_against: Terms = field(default_factory=list)
    copy_of: str = ""  # the id of the labelled near-copy that decided outright
    others: list["Explanation"] = field(default_factory=list)  # the lead and terms of each further label
