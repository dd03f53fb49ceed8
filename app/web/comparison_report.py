"""The report of `compare`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from pagekin.classifier.evaluation.comparing import ComparisonRow
from pagekin.models.compare import Comparison
from pagekin.web.plots import Axis, Series, chart
from pagekin.web.reports import write_report

_COLOURS = 8  # past this many series, a legend could not tell them apart


def write_comparison(path: Path, comparison: Comparison, about: Mapping[str, str]) -> None:
    rows, accuracy = comparison.rows, Axis("Accuracy", format=lambda share: f"{100 * share:g}%")
    speed, terms = (Axis(title, log=True, format=_short) for title in ("Pages a second", "Terms kept"))
    plots = {
        "speed": chart(
            "Accuracy against speed", _series(rows, lambda r: r.pages_per_second), speed, accuracy
        ),
        "terms": chart(
            "Accuracy against terms kept", _series(rows, lambda r: r.terms, True), terms, accuracy
        ),
    }
    write_report(path, "comparison_report.html", about, comparison=comparison, plots=plots)


def _series(
    rows: list[ComparisonRow], across: Callable[[ComparisonRow], float], lines: bool = False
) -> list[Series]:
    """Rows that differ only in a selection's count form one series. The least accurate share a colour."""
    families = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row.accuracy):
        families[row.name.partition(":")[0]].append(row)
    named = list(families.items())
    groups = [(name, own, lines) for name, own in named]
    if len(named) > _COLOURS:
        groups[_COLOURS - 1 :] = [("others", [row for _, own in named[_COLOURS - 1 :] for row in own], False)]
    return [
        Series(
            name,
            [(max(across(row), 1), row.accuracy) for row in ordered],
            line,
            notes=[f"{row.name}: {row.accuracy:.1%}" for row in ordered],
        )
        for name, own, line in groups
        for ordered in [sorted(own, key=across)]
    ]


def _short(count: float) -> str:
    return f"{count / 1e6:g}M" if count >= 1e6 else f"{count / 1e3:g}k" if count >= 1e3 else f"{count:g}"
