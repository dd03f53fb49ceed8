"""The parts of a parsed query."""

from dataclasses import dataclass

from pagekin.indexer.analysis.terms import Field


@dataclass(frozen=True)
class Term:
    """A Chinese word or a stem in one field. `also` has further fields to seek it in, with weights."""

    field: Field
    text: str
    also: tuple[tuple[Field, float], ...] = ()


@dataclass(frozen=True)
class Phrase:
    """Folded pieces that follow one another: each is a run of Han characters or a Latin word."""

    pieces: tuple[str, ...]
    in_title: bool = False
    prefix: bool = False  # the last piece is only the start of a Latin word


@dataclass(frozen=True)
class Substring(Phrase):
    """A Chinese word wherever its characters stand. It matches as a phrase does, but scores very little."""


@dataclass(frozen=True)
class Symbol:
    """A name whose punctuation the index does not hold: c++, c# or .net."""

    text: str

    @property
    def word(self) -> Phrase:
        return Phrase((self.text.strip(".+#"),))


@dataclass(frozen=True)
class Period:
    """The pages dated from `first` up to, but not including, `end`. Dates are numbers, YYYYMMDD."""

    first: int
    end: int


@dataclass(frozen=True)
class Filter:
    """The pages under one value of a facet."""

    facet: str
    value: str


@dataclass(frozen=True)
class And:
    """With no parts, it matches every page."""

    parts: tuple["Clause", ...]


@dataclass(frozen=True)
class Or:
    """With no parts, it matches no page."""

    parts: tuple["Clause", ...]


@dataclass(frozen=True)
class Not:
    part: "Clause"


@dataclass(frozen=True)
class Maybe:
    """Matches as `part` does. `bonus` only adds to the score."""

    part: "Clause"
    bonus: "Clause"


@dataclass(frozen=True)
class Boost:
    part: "Clause"
    factor: float


@dataclass(frozen=True)
class Unscored:
    """Matches as `part` does, and leaves the ranking alone."""

    part: "Clause"


Clause = Term | Phrase | Symbol | Filter | Period | And | Or | Not | Maybe | Boost | Unscored
_LEAVES, _GROUPS = (Term, Phrase, Symbol), (And, Or)
EVERYTHING, NOTHING = And(()), Or(())


def boosted(clause: Clause, factor: float) -> Clause:
    return clause if factor == 1 else Boost(clause, factor)


def sought(clause: Clause) -> list[Term | Phrase | Symbol]:
    """The text that the query looks for, as opposed to what it excludes."""
    found, left = [], [clause]
    while left:
        clause = left.pop()
        if isinstance(clause, _LEAVES):
            found.append(clause)
        elif isinstance(clause, Boost):
            left.append(clause.part)
        elif isinstance(clause, _GROUPS):
            left += reversed(clause.parts)
        elif isinstance(clause, Maybe):
            # A phrase's own words are not sought apart from it.
            left += [clause.part] if isinstance(clause.part, Phrase) else [clause.bonus, clause.part]
        elif isinstance(clause, Not) and isinstance(clause.part, Not):
            left.append(clause.part.part)
    return found
